#include "cli/init_command.h"

#include <filesystem>
#include <memory>

#include "base/fail.h"
#include "base/words.h"
#include "cli/check_report.h"
#include "cli/first_config.h"
#include "cli/pipe_flags.h"
#include "cli/print_stream.h"
#include "cli/report.h"
#include "cli/service_flags.h"
#include "cli/source_flags.h"
#include "state/private_file.h"

namespace rowtap::cli {
namespace {

namespace fs = std::filesystem;

struct InitFlags {
  SourceFlags source;
  OnePipeFlags pipe{.sink = "stdout"};
  std::string pipe_name = "default";
  std::string output = "rowtap.toml";
  bool overwrites = false;
  bool skips_checks = false;
};

bool is_for_system_service(const std::string& output) {
  return fs::absolute(output).lexically_normal() == kSystemConfigPath;
}

// The file that is replaced keeps its data directory, or its pipes would lose their positions.
std::string data_dir_for(const InitFlags& flags) {
  if (!flags.pipe.data_dir.empty()) return fs::absolute(flags.pipe.data_dir).lexically_normal();
  if (std::error_code ignored; fs::exists(flags.output, ignored)) {
    try {
      return read_data_dir(flags.output);
    } catch (const Error& error) {
      fail(ErrorKind::kUsage, "can't learn the old file's data_dir, so nothing was written; pass --data-dir: {}",
           error.what());
    }
  }
  return is_for_system_service(flags.output) ? "/var/lib/rowtap" : "rowtap-data";
}

// A password that is kept somewhere already stays there.
void leave_password_in_place(FirstConfig& config, const std::string& option_file) {
  const ServerAddress& address = config.flags.source;
  if (!address.password) return;
  if (!option_file.empty() &&
      ServerAddress::parse(url_without_password(address), option_file).password == address.password) {
    config.password_file = fs::absolute(option_file).lexically_normal();
    return;
  }
  for (const char* variable : {"MYSQL_PWD", "ROWTAP_PASSWORD"}) {
    if (environment_variable(variable) == address.password) config.password_variable = variable;
  }
}

// Faults in the flags are found here, and by the flags' names.
FirstConfig config_from(const InitFlags& flags) {
  FirstConfig config{.flags = flags.pipe, .pipe_name = flags.pipe_name};
  config.flags.source = flags.source.address();
  config.flags.data_dir = data_dir_for(flags);
  OnePipeFlags from_here = config.flags;
  from_here.data_dir = fs::absolute(flags.output).parent_path() / config.flags.data_dir;
  const std::string target = config_for_one_pipe(from_here).pipes.front().sink->target();
  // In a flag a path counts from the working directory, but in the file it would from the file's.
  constexpr std::string_view kFile = "file:";
  if (target.starts_with(kFile)) {
    const std::string path = target.substr(kFile.size());
    if (fs::weakly_canonical(fs::absolute(flags.output)) == path) {
      fail(ErrorKind::kUsage, "--sink names the configuration file; choose another file");
    }
    config.flags.sink = "file://" + path;
  }
  leave_password_in_place(config, flags.source.option_file());
  return config;
}

// As the service will. The draft is gone before anything slow begins, which Ctrl-C might end.
void try_reading(const std::string& text, const InitFlags& flags) {
  PrivateFile trial(flags.output, flags.overwrites);
  trial.write(text);
  try {
    read_config(trial.draft_path());
  } catch (const Error& error) {
    std::string_view problem = error.what();
    if (problem.starts_with(trial.draft_path()))
      problem.remove_prefix(problem.find(' ', trial.draft_path().size()) + 1);
    fail(ErrorKind::kUsage, "the service would refuse this configuration, so nothing was written: {}", problem);
  }
}

std::string next_steps(const FirstConfig& config, const std::string& output) {
  const bool is_for_systemd = is_for_system_service(output);
  std::string text = fmt::format("Wrote {}, for its owner alone.", printable(output));
  if (!config.password_variable.empty()) {
    text += fmt::format(" It takes the password from {}{}.", config.password_variable,
                        is_for_systemd ? ", so set that in /etc/rowtap/environment" : "");
  } else if (!config.password_file.empty()) {
    text += fmt::format(" It takes the password from {}.", printable(config.password_file));
  } else if (config.flags.source.password) {
    text += " It holds the password.";
  }
  if (config.flags.sink.find('@') != std::string::npos && !config.flags.sink.starts_with("file:")) {
    text += " The sink's login is in the file.";
  }
  if (is_for_systemd) return text + " Go on with:\n  systemctl enable --now rowtap\n  sudo -u rowtap rowtap status\n";
  return text + fmt::format(" Go on with:\n  rowtap run {0}\n  rowtap status {0}\n", printable(output));
}

int init(const InitFlags& flags) {
  // Messages about a file would repeat the URL's password.
  if (flags.output == "-" || flags.output.find("://") != std::string::npos) {
    fail(ErrorKind::kUsage, "--output takes a file's name; a URL goes after --source or --sink");
  }
  PrivateFile file(flags.output, flags.overwrites);
  const FirstConfig config = config_from(flags);
  const std::string text = config_text(config);
  try_reading(text, flags);
  if (!flags.skips_checks) {
    const std::vector<ServerReport> reports =
        check_servers(config.flags.source, {flags.pipe.include, flags.pipe.exclude});
    print_text(findings_text(reports) + '\n');
    if (has_failures(reports)) {
      report("error: nothing was written; mend the failures and run this again, or pass --skip-checks");
      return 1;
    }
  }
  file.write(text);
  file.publish();
  print_text(next_steps(config, flags.output));
  return 0;
}

}  // namespace

void add_init_command(Program& program) {
  const auto flags = std::make_shared<InitFlags>();
  Flags command = program.add_command(
      "init", "Check a server, and write a configuration for the service",
      {"rowtap init --source mysql://cdc@db1 --ask-password",
       "rowtap init --source mysql://cdc@db1 -p --sink redis://cache1 --include shop.users --snapshot",
       "rowtap init --source mysql://cdc@db1 -p --sink kafka://k1 --output /etc/rowtap/rowtap.toml --overwrite"},
      [flags] { return init(*flags); });
  flags->source.add_to(command, true);
  add_pipe_flags(command, flags->pipe, " (default: stdout)", " (default: rowtap-data, beside the file)");
  command.filled_text("--pipe", flags->pipe_name, "NAME",
                      "The pipe's name, and so Canal's destination (default: default)");
  command.filled_text("--output", flags->output, "FILE", "The configuration to write (default: rowtap.toml)");
  command.toggle("--overwrite", flags->overwrites, "Replace that file, but keep its owner and its data_dir");
  command.toggle("--skip-checks", flags->skips_checks, "Write it without asking the server");
}

}  // namespace rowtap::cli

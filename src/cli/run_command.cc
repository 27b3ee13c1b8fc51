#include "cli/run_command.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <memory>

#include "base/fail.h"
#include "base/words.h"
#include "cli/pipe_flags.h"
#include "cli/print_stream.h"
#include "cli/service_flags.h"
#include "cli/source_flags.h"
#include "service/service.h"

namespace rowtap::cli {
namespace {

struct RunFlags {
  std::string config;
  bool check = false;
  SourceFlags source;
  OnePipeFlags pipe;
};

bool describes_a_pipe(const RunFlags& flags) {
  const OnePipeFlags& pipe = flags.pipe;
  return flags.source.is_typed() || pipe.snapshot || !pipe.include.empty() || !pipe.exclude.empty() ||
         !(pipe.sink + pipe.format + pipe.data_dir + pipe.from + pipe.admin_listen + pipe.log_format).empty();
}

std::function<ServiceConfig()> config_loader(const RunFlags& flags) {
  if (describes_a_pipe(flags)) {
    if (!flags.config.empty()) fail(ErrorKind::kUsage, "give a configuration file or the flags for one pipe, not both");
    OnePipeFlags pipe = flags.pipe;
    pipe.source = flags.source.address();
    return [pipe] { return config_for_one_pipe(pipe); };
  }
  const std::string path = config_path(flags.config);
  if (path.empty())
    fail(ErrorKind::kUsage, "give a configuration file, or --source, --sink and --data-dir; see rowtap run --help");
  return [path] { return read_config(path); };
}

void describe(const ServiceConfig& config) {
  std::string lines;
  for (const PipeConfig& pipe : config.pipes) {
    lines += fmt::format("pipe {}: from {} to {}\n", pipe.name, pipe.source, printable(pipe.sink->target()));
  }
  print_text(lines + "the configuration is valid\n");
}

// Or one of the service's files would get the number of a closed stream, and lines would be written into it.
void occupy_standard_descriptors() noexcept {
  for (int descriptor = 0; descriptor <= STDERR_FILENO; ++descriptor) {
    if (::fcntl(descriptor, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
}

int run(const RunFlags& flags) {
  occupy_standard_descriptors();
  const auto load = config_loader(flags);
  if (flags.check) {
    describe(load());
    return 0;
  }
  // A limit on a file's size is then an error like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  run_service(load);
  return 0;
}

}  // namespace

void add_run_command(Program& program) {
  const auto flags = std::make_shared<RunFlags>();
  Flags command =
      program.add_command("run", "Run the service that delivers changes to sinks",
                          {"rowtap run rowtap.toml", "rowtap run --check rowtap.toml",
                           "rowtap run --source mysql://cdc@db1 -p --sink redis://cache1 --data-dir /var/lib/rowtap"},
                          [flags] { return run(*flags); });
  command.argument("CONFIG", flags->config, false,
                   "The configuration (default: $ROWTAP_CONFIG, ./rowtap.toml, /etc/rowtap/rowtap.toml)");
  command.toggle("--check", flags->check, "Read the configuration and exit");
  flags->source.add_to(command, true);
  add_pipe_flags(command, flags->pipe);
  command.choice("--log-format", flags->pipe.log_format, {"text", "json"},
                 "Of the log on standard error (default: text)");
}

}  // namespace rowtap::cli

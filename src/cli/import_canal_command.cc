#include "cli/import_canal_command.h"

#include <fmt/core.h>

#include <cstdio>
#include <memory>

#include "base/fail.h"
#include "base/words.h"
#include "cli/report.h"
#include "migrate/import_text.h"
#include "migrate/import_writer.h"
#include "migrate/starts.h"

namespace rowtap::cli {
namespace {

struct ImportFlags {
  ImportOptions options;
  std::vector<std::string> starts;
};

std::map<std::string, std::string> read_starts(const std::vector<std::string>& texts) {
  std::map<std::string, std::string> starts;
  for (const std::string& text : texts) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos || equals + 1 == text.size()) {
      fail(ErrorKind::kUsage, "--from takes CLIENT=POSITION, such as shop=binlog.000007:1180 or shop@1002=now");
    }
    const auto [start, is_new] = starts.emplace(text.substr(0, equals), text.substr(equals + 1));
    if (!is_new) fail(ErrorKind::kUsage, "--from names {} twice", start->first);
    parse_from(start->second);
  }
  return starts;
}

int run_import(ImportFlags& flags) {
  ImportOptions& options = flags.options;
  options.starts = read_starts(flags.starts);
  Installation canal = read_installation(options);
  const std::vector<std::string> problems = find_starts(canal, options);
  fmt::print("{}", report_text(canal));
  std::fflush(stdout);
  for (const std::string& warning : canal.warnings) report("warning: " + warning);
  for (const std::string& problem : problems) report("error: " + problem);
  if (!problems.empty()) fail(ErrorKind::kPosition, "nothing was written, as not every start is certain");
  write_import(canal, options);
  const std::string ending =
      options.is_dry_run
          ? "Nothing was written, as this is a dry run."
          : fmt::format("Wrote {0} and the checkpoints. Once Canal has stopped, go on with: rowtap run {0}",
                        options.output);
  fmt::print("\n{}\n", printable(ending));
  return 0;
}

}  // namespace

void add_import_canal_command(Program& program) {
  const auto flags = std::make_shared<ImportFlags>();
  ImportOptions& options = flags->options;
  Flags command = program.add_command(
      "import-canal", "Turn a Canal server's settings and cursors into a configuration and checkpoints",
      {"rowtap import-canal /opt/canal/conf --dry-run",
       "rowtap import-canal /opt/canal/conf --data-dir /var/lib/rowtap --time-zone Asia/Shanghai"},
      [flags] { return run_import(*flags); });
  command.argument("CONF_DIR", options.conf_dir, true, "The folder with canal.properties");
  command.text("--output", options.output, "FILE", "The configuration to write (default: rowtap.toml)");
  command.text("--data-dir", options.data_dir, "DIR", "Where the checkpoints go (default: data, beside that file)");
  command.text("--meta-dir", options.meta_dir, "DIR", "The folder with DESTINATION/meta.dat, if it has moved");
  command.text("--zookeeper", options.zookeeper, "HOSTS[/CHROOT]",
               "In place of canal.zkServers; asked even with --offline");
  command.text("--time-zone", options.time_zone, "ZONE", "That of Canal's JVM (default: local)");
  command.text("--url-options", options.url_options, "QUERY", "For each source's URL, such as ssl-ca=/etc/ca.pem");
  command.list("--from", flags->starts, "CLIENT=POSITION",
               "Start DESTINATION or DESTINATION@ID there, not at its cursor");
  command.list("--never-acked", options.never_acked, "CLIENT", "It has yet to get the event at its cursor");
  command.list("--skip", options.skipped, "CLIENT", "Leave it out");
  command.toggle("--allow-no-password", options.allows_no_password,
                 "Listen beyond loopback though Canal had no password");
  command.toggle("--overwrite-config", options.overwrites_config, "Replace the configuration file if it exists");
  command.toggle("--overwrite-positions", options.overwrites_positions, "Replace the positions of pipes that exist");
  command.toggle("--offline", options.is_offline, "Ask no server, and start a minute before each cursor");
  command.toggle("--dry-run", options.is_dry_run, "Report, and keep nothing");
}

}  // namespace rowtap::cli

#include "cli/mysqlbinlog_command.h"

#include <csignal>
#include <cstdio>
#include <ctime>

#include "base/fail.h"
#include "cli/mysqlbinlog_flags.h"
#include "cli/mysqlbinlog_options.h"
#include "cli/report.h"
#include "inspect/mysqlbinlog/print_logs.h"

namespace rowtap::cli {
namespace {

constexpr std::string_view kName = "mysqlbinlog";
constexpr std::string_view kSummary = "Print binlogs as the SQL script that MySQL 8.4's mysqlbinlog prints";

std::vector<std::string> examples() {
  return {"rowtap mysqlbinlog --column-names --base64-output=decode-rows --table shop.orders binlog.000007",
          "rowtap mysqlbinlog --stop-datetime='2026-03-01 09:00' binlog.000007 binlog.000008 | mysql"};
}

std::string value_name_of(const MysqlbinlogFlag& flag) {
  if (flag.takes != MysqlbinlogFlag::Takes::kValue) return {};
  for (const std::string_view file : {"schema", "result-file", "socket", "ssl-ca", "ssl-cert", "ssl-key"}) {
    if (flag.name == file) return "FILE";
  }
  return flag.name == "local-load" ? "DIR" : "VALUE";
}

int run(std::span<char* const> words) {
  // As the shell reports a program that a closed pipe has ended.
  constexpr int kReaderGone = 128 + SIGPIPE;
  Warnings warnings([](const std::string& message) { report("warning: " + message); });
  const MysqlbinlogArguments arguments(words, warnings);
  if (arguments.has("version")) {
    fmt::print("mysqlbinlog  Ver 8.4 (rowtap {})\n", ROWTAP_VERSION);
    return 0;
  }
  if (arguments.has("help")) {
    fmt::print(
        "{}\n"
        "Usage: rowtap mysqlbinlog [OPTIONS] LOG...\n\nOptions:\n{}\n"
        "The groups [client] and [mysqlbinlog] of the usual option files are read first. These change that, and come\n"
        "first: --no-defaults, --defaults-file=FILE, --defaults-extra-file=FILE, --defaults-group-suffix=SUFFIX.\n",
        help_opening(std::string(kSummary), examples()), MysqlbinlogArguments::describe_flags());
    return 0;
  }
  ::tzset();
  return mysqlbinlog::print_logs(mysqlbinlog_options(arguments, warnings), warnings) ? 0 : kReaderGone;
}

}  // namespace

void add_mysqlbinlog_command(Program& program) {
  Flags command = program.add_command(std::string(kName), std::string(kSummary), examples(), [] { return run({}); });
  command.describe({}, {.value_name = "FILE", .help = "The logs", .repeats = true, .is_required = true});
  for (const MysqlbinlogFlag& flag : kMysqlbinlogFlags) {
    if (flag.help.empty() || flag.name == "help") continue;
    const std::string letter = flag.letter != 0 ? fmt::format("-{},", flag.letter) : "";
    command.describe(fmt::format("{}--{}", letter, flag.name),
                     {.value_name = value_name_of(flag), .help = std::string(flag.help), .repeats = true});
  }
}

std::optional<int> run_if_mysqlbinlog(std::span<char* const> command_line) {
  if (command_line.empty()) return std::nullopt;
  const std::string_view path = command_line[0];
  if (path.substr(path.rfind('/') + 1) == kName) return run(command_line.subspan(1));
  if (command_line.size() > 1 && command_line[1] == kName) return run(command_line.subspan(2));
  return std::nullopt;
}

}  // namespace rowtap::cli

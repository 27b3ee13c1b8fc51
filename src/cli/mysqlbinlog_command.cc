#include "cli/mysqlbinlog_command.h"

#include <csignal>
#include <cstdio>
#include <ctime>

#include "base/fail.h"
#include "cli/mysqlbinlog_options.h"
#include "cli/report.h"
#include "inspect/mysqlbinlog/print_logs.h"

namespace rowtap::cli {
namespace {

constexpr std::string_view kName = "mysqlbinlog";
constexpr std::string_view kSummary = "Print binlogs as the SQL script that MySQL 8.4's mysqlbinlog prints";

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
        "{}\n\n"
        "  rowtap mysqlbinlog --column-names --base64-output=decode-rows --table shop.orders binlog.000007\n"
        "  rowtap mysqlbinlog --stop-datetime='2026-03-01 09:00' binlog.000007 binlog.000008 | mysql\n\n"
        "Usage: rowtap mysqlbinlog [OPTIONS] LOG...\n\nOptions:\n{}\n"
        "The groups [client] and [mysqlbinlog] of the usual option files are read first. These change that, and come\n"
        "first: --no-defaults, --defaults-file=FILE, --defaults-extra-file=FILE, --defaults-group-suffix=SUFFIX.\n",
        kSummary, MysqlbinlogArguments::describe_flags());
    return 0;
  }
  ::tzset();
  return mysqlbinlog::print_logs(mysqlbinlog_options(arguments, warnings), warnings) ? 0 : kReaderGone;
}

}  // namespace

void add_mysqlbinlog_command(Program& program) {
  program.add_command(std::string(kName), std::string(kSummary), {}, [] { return run({}); });
}

std::optional<int> run_if_mysqlbinlog(std::span<char* const> command_line) {
  if (command_line.empty()) return std::nullopt;
  const std::string_view path = command_line[0];
  if (path.substr(path.rfind('/') + 1) == kName) return run(command_line.subspan(1));
  if (command_line.size() > 1 && command_line[1] == kName) return run(command_line.subspan(2));
  return std::nullopt;
}

}  // namespace rowtap::cli

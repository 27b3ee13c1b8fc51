#include <csignal>
#include <exception>

#include "cli/check_command.h"
#include "cli/completion_command.h"
#include "cli/decode_command.h"
#include "cli/flags.h"
#include "cli/import_canal_command.h"
#include "cli/init_command.h"
#include "cli/manual_command.h"
#include "cli/mysqlbinlog_command.h"
#include "cli/pipe_command.h"
#include "cli/progress_bar.h"
#include "cli/report.h"
#include "cli/run_command.h"
#include "cli/snapshot_command.h"
#include "cli/stats_command.h"
#include "cli/status_command.h"
#include "cli/tail_command.h"
#include "cli/undo_command.h"
#include "cli/verify_command.h"
#include "rowtap/error.h"

namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

int report(const std::string& message, int status) {
  rowtap::cli::erase_progress_bar();
  rowtap::cli::report("error: " + message);
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    if (const auto status = rowtap::cli::run_if_mysqlbinlog({argv, argv + argc})) return *status;
    rowtap::cli::Program program(
        "Exact row changes from MySQL and MariaDB binlogs, as lines of JSON.",
        {"rowtap tail --source mysql://cdc@db1 --ask-password", "rowtap decode binlog.000007 --format table",
         "rowtap init --source mysql://cdc@db1 --ask-password --sink redis://cache1", "rowtap run rowtap.toml"});
    rowtap::cli::add_tail_command(program);
    rowtap::cli::add_snapshot_command(program);
    rowtap::cli::add_decode_command(program);
    rowtap::cli::add_mysqlbinlog_command(program);
    rowtap::cli::add_stats_command(program);
    rowtap::cli::add_undo_command(program);
    rowtap::cli::add_check_command(program);
    rowtap::cli::add_init_command(program);
    rowtap::cli::add_run_command(program);
    rowtap::cli::add_status_command(program);
    rowtap::cli::add_pipe_command(program);
    rowtap::cli::add_verify_command(program);
    rowtap::cli::add_import_canal_command(program);
    rowtap::cli::add_completion_command(program);
    rowtap::cli::add_manual_command(program);
    return program.run(argc, argv);
  } catch (const rowtap::Error& error) {
    return report(error.what(), error.kind() == rowtap::ErrorKind::kUsage ? kWrongUsage : kFailed);
  } catch (const std::exception& error) {
    return report(error.what(), kFailed);
  }
}

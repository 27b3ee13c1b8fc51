#include "cli/stats_command.h"

#include <memory>

#include "cli/log_flags.h"
#include "cli/print_stream.h"
#include "cli/progress_bar.h"
#include "inspect/stats_report.h"

namespace rowtap::cli {
namespace {

struct StatsFlags {
  LogFlags log;
  std::uint32_t top = 10;
  bool json = false;
};

int stats(const StatsFlags& flags) {
  const LogStats found = gather_stats(flags.log.input(), flags.top);
  erase_progress_bar();
  print_text(flags.json ? stats_json(found) : stats_text(found, flags.top));
  return 0;
}

}  // namespace

void add_stats_command(Program& program) {
  const auto flags = std::make_shared<StatsFlags>();
  Flags command = program.add_command(
      "stats", "Show what fills a binlog: tables, transactions, columns",
      {"rowtap stats binlog.000007 binlog.000008", "rowtap stats --source mysql://cdc@db1 --from '1h ago' --json"},
      [flags] { return stats(*flags); });
  flags->log.stream.add_choice_of_log(command, true);
  command.number("--top", flags->top, "The length of each list (default: 10)");
  command.toggle("--json", flags->json, "Print one JSON object");
  flags->log.add_to(command);
}

}  // namespace rowtap::cli

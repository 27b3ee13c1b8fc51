#include "cli/snapshot_command.h"

#include <memory>

#include "cli/copy_flags.h"
#include "cli/format_flags.h"
#include "cli/print_stream.h"
#include "cli/progress_bar.h"
#include "cli/report.h"
#include "cli/source_flags.h"
#include "cli/stop_on_signal.h"
#include "cli/stream_flags.h"

namespace rowtap::cli {
namespace {

struct SnapshotFlags {
  SourceFlags source;
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  CopyFlags copy;
  FormatFlags format;
  std::string retry_for;
};

int take_snapshot(const SnapshotFlags& flags) {
  SnapshotOptions options{.filter = {flags.include, flags.exclude}, .copy = flags.copy.options()};
  if (!flags.retry_for.empty()) options.retry_for = duration_from_text(flags.retry_for);
  options.on_warning = above_progress_bar([](const std::string& message) { report("warning: " + message); });
  MessageWriter lines = flags.format.writer();
  Snapshot snapshot = Snapshot::from_server(flags.source.address(), options);
  const StopOnSignal stop(snapshot);
  bool has_reader = true;
  try {
    has_reader = print_stream(snapshot, lines);
  } catch (...) {
    erase_progress_bar();
    throw;
  }
  erase_progress_bar();
  if (snapshot.is_complete() && has_reader) return 0;
  report(std::string(has_reader ? "stopped" : "the output was closed") + " before the snapshot was complete");
  return 1;
}

}  // namespace

void add_snapshot_command(Program& program) {
  const auto flags = std::make_shared<SnapshotFlags>();
  Flags command = program.add_command(
      "snapshot", "Print the rows that a server's tables hold",
      {"rowtap snapshot --source mysql://cdc@db1 --include shop > shop.jsonl",
       "rowtap snapshot --source mysql://cdc@db1 --include shop.orders --where 'total > 100' --rows-per-second 5000"},
      [flags] { return take_snapshot(*flags); });
  flags->source.add_to(command, true);
  add_filter_flags(command, flags->include, flags->exclude);
  flags->copy.add_to(command);
  command.text("--retry-for", flags->retry_for, "DURATION",
               "Give up reconnecting, or waiting for a locked table, after this long (default: 1m)");
  flags->format.add_to(command);
}

}  // namespace rowtap::cli

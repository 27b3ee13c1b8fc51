#include "cli/tail_command.h"

#include <memory>

#include "cli/copy_flags.h"
#include "cli/format_flags.h"
#include "cli/print_stream.h"
#include "cli/progress_bar.h"
#include "cli/report.h"
#include "cli/source_flags.h"
#include "cli/stop_on_signal.h"
#include "cli/stream_flags.h"
#include "cli/thread_flag.h"
#include "rowtap/error.h"
#include "stream/position_text.h"

namespace rowtap::cli {
namespace {

struct TailFlags {
  SourceFlags source;
  StreamFlags stream;
  FormatFlags format;
  std::uint32_t server_id = 0;
  std::string retry_for;
  bool snapshot = false;
  CopyFlags copy;
  ThreadFlag threads;
};

// Has `print` write the stream, and says where to go on.
template <typename Stream, typename Print>
int follow(Stream& stream, const Print& print) {
  const StopOnSignal stop(stream);
  const auto report_position = [&stream] {
    if (!stream.position().empty()) report("stopped; go on with --from '" + stream.position() + "'");
  };
  bool has_reader = true;
  try {
    has_reader = print();
  } catch (const Error& error) {
    erase_progress_bar();
    if (error.kind() == ErrorKind::kConnection) report_position();
    throw;
  }
  erase_progress_bar();
  if (!has_reader) return 0;
  if (stream.is_copying()) {
    report("stopped before the snapshot was complete; run the command again, as --from would leave rows out");
    return 1;
  }
  if (StopOnSignal<Stream>::has_fired()) report_position();
  return 0;
}

// What follow() needs of a log that is printed in parallel.
struct FollowedLog : LogReader {
  using LogReader::LogReader;

  std::string position() { return position_text(capture(), false); }
  static bool is_copying() noexcept { return false; }
};

int tail(const TailFlags& flags) {
  StreamOptions options = flags.stream.options();
  options.server_id = flags.server_id;
  if (!flags.retry_for.empty()) options.retry_for = duration_from_text(flags.retry_for);
  if (flags.snapshot) {
    options.snapshot = flags.copy.options();
    options.on_warning = above_progress_bar(options.on_warning);
    options.on_notice = above_progress_bar(options.on_notice);
  } else if (flags.copy.given()) {
    throw Error(ErrorKind::kUsage, "--where, --rows-per-second and --chunk-rows need --snapshot");
  }
  MessageWriter lines = flags.format.writer();
  if (flags.snapshot && flags.threads.asks_for_several()) {
    throw Error(ErrorKind::kUsage, "--snapshot runs on one thread; leave --threads out");
  }
  if (flags.threads.applies_to(flags.format)) {
    FollowedLog log({.server = flags.source.address(), .options = options, .follows = true});
    return follow(log, [&] { return print_in_parallel(log, flags.threads.printing(flags.format)); });
  }
  ChangeStream stream = ChangeStream::from_server(flags.source.address(), options);
  return follow(stream, [&] { return print_stream(stream, lines); });
}

}  // namespace

void add_tail_command(Program& program) {
  const auto flags = std::make_shared<TailFlags>();
  Flags command =
      program.add_command("tail", "Print a server's changes as they commit",
                          {"rowtap tail --source mysql://cdc@db1:3306 --ask-password",
                           "rowtap tail --source mysql://cdc@db1,db2 --include 'shop.*' --from '10m ago' --until end",
                           "rowtap tail --source mysql://cdc@db1 --include shop.users --snapshot"},
                          [flags] { return tail(*flags); });
  flags->source.add_to(command, true);
  flags->stream.add_to(command, false);
  command.toggle("--snapshot", flags->snapshot, "Also print the rows that the tables already hold");
  flags->copy.add_to(command);
  command.text("--retry-for", flags->retry_for, "DURATION", "Give up reconnecting after this long (default: never)");
  command.number("--server-id", flags->server_id, "The id to use as a replica (default: a random one)");
  flags->format.add_to(command);
  flags->threads.add_to(command);
}

}  // namespace rowtap::cli

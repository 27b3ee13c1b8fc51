#include "cli/tail_command.h"

#include <atomic>
#include <csignal>
#include <memory>

#include "cli/print_stream.h"
#include "cli/report.h"
#include "cli/source_flags.h"
#include "cli/stream_flags.h"
#include "rowtap/error.h"

namespace rowtap::cli {
namespace {

struct TailFlags {
  SourceFlags source;
  StreamFlags stream;
  std::uint32_t server_id = 0;
  std::string retry_for;
};

// Ctrl-C and SIGTERM end the stream behind a whole transaction. A second one ends the program at once.
class StopOnSignal {
 public:
  explicit StopOnSignal(ChangeStream& stream) noexcept {
    stream_to_stop = &stream;
    handle_with([](int /*signal*/) {
      if (ChangeStream* running = stream_to_stop.exchange(nullptr)) running->stop();
    });
  }
  StopOnSignal(const StopOnSignal&) = delete;
  StopOnSignal& operator=(const StopOnSignal&) = delete;
  ~StopOnSignal() { stream_to_stop = nullptr; }

  [[nodiscard]] static bool has_fired() noexcept { return stream_to_stop == nullptr; }

 private:
  static void handle_with(void (*handler)(int)) noexcept {
    struct sigaction action {};
    action.sa_handler = handler;
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    for (const int signal : {SIGINT, SIGTERM}) ::sigaction(signal, &action, nullptr);
  }

  static inline std::atomic<ChangeStream*> stream_to_stop = nullptr;
};

int tail(const TailFlags& flags) {
  StreamOptions options = flags.stream.options();
  options.server_id = flags.server_id;
  if (!flags.retry_for.empty()) options.retry_for = duration_from_text(flags.retry_for);
  ChangeStream stream = ChangeStream::from_server(flags.source.address(), options);
  const StopOnSignal stop(stream);
  const auto report_position = [&stream] {
    if (!stream.position().empty()) report("stopped; go on with --from '" + stream.position() + "'");
  };
  try {
    if (print_stream(stream) && StopOnSignal::has_fired()) report_position();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kConnection) report_position();
    throw;
  }
  return 0;
}

}  // namespace

void add_tail_command(Program& program) {
  const auto flags = std::make_shared<TailFlags>();
  Flags command =
      program.add_command("tail", "Print a server's changes as they commit",
                          {"rowtap tail --source mysql://cdc@db1:3306 --ask-password",
                           "rowtap tail --source mysql://cdc@db1,db2 --include 'shop.*' --from '10m ago' --until end"},
                          [flags] { return tail(*flags); });
  flags->source.add_to(command, true);
  flags->stream.add_to(command, false);
  command.text("--retry-for", flags->retry_for, "DURATION", "Give up reconnecting after this long (default: never)");
  command.number("--server-id", flags->server_id, "The id to use as a replica (default: a random one)");
}

}  // namespace rowtap::cli

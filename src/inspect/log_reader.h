#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rowtap/stream.h"
#include "source/capture.h"

namespace rowtap {

// A stretch of log that has an end: files, or without any the server's log, by default all of it.
struct LogInput {
  std::vector<std::string> paths;
  // Beside files, it tells their tables.
  std::optional<ServerAddress> server;
  StreamOptions options;
  // The server's log is followed as by a ChangeStream: from now on, and for ever, unless the options have bounds.
  // The first next() connects, so that stop() can end that.
  bool follows = false;
  // Told every few MiB. `total_bytes` is zero where it is not known.
  std::function<void(std::uint64_t done_bytes, std::uint64_t total_bytes)> on_progress;
};

// The committed transactions of a LogInput, with their rows still bytes.
class LogReader {
 public:
  enum class Step : std::uint8_t { kTransaction, kPause, kEnd };

  // One that `reads_on` goes past --until to the end of the files or of the server's log.
  // Connects unless the input `follows`, and throws Error.
  explicit LogReader(const LogInput& input, bool reads_on = false);

  // Pauses now and then, and where a pipe is empty if `wait` is zero.
  Step next(std::chrono::milliseconds wait = std::chrono::seconds(1));

  // Has next() throw Stopped. For any thread, and for signal handlers.
  void stop() noexcept { capture_.context().stop.raise(); }

  // `watcher` sees every transaction that is read, also those without changes or outside the bounds, perhaps twice.
  void watch(std::function<void(const TransactionHead&)> watcher) { watcher_ = std::move(watcher); }

  // After kTransaction, it has the transaction.
  [[nodiscard]] Capture& capture() noexcept { return capture_; }
  [[nodiscard]] Warnings& warnings() noexcept { return capture_.context().warnings; }
  // Whether the transaction that is being read, or was read last, lies behind --until.
  [[nodiscard]] bool is_past_until() const;

 private:
  void open_server(const ServerAddress& server, bool reads_on);
  void note_transaction_before_start();
  void tell_of_transaction_before_start();

  Capture capture_;
  std::function<void(std::uint64_t, std::uint64_t)> on_progress_;
  std::function<void(const TransactionHead&)> watcher_;
  std::uint64_t total_bytes_ = 0;
  std::uint64_t done_bytes_ = 0;
  std::uint64_t pauses_at_bytes_ = 0;
  // Only for a reader that reads on.
  std::optional<Window> until_;
  bool is_past_until_ = false;
  // The last transaction before a --from time, if it may have committed after that.
  std::optional<TransactionHead> may_reach_start_;
};

}  // namespace rowtap

#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "rowtap/change.h"
#include "rowtap/filter.h"
#include "rowtap/server_address.h"
#include "rowtap/snapshot_options.h"

namespace rowtap {

struct SnapshotOptions {
  TableFilter filter;
  CopyOptions copy;
  // How long to try to reconnect, or to wait for a locked table. Nothing: for ever. The first connection gets one try.
  std::optional<std::chrono::milliseconds> retry_for = std::chrono::minutes(1);

  // Called from inside read(), with one line of text.
  std::function<void(const std::string&)> on_warning;
};

// The rows of a server's tables as Operation::kRead, table by table. It is read in chunks, so it is no picture of one
// moment; for a copy that ends up exact while writes go on, see StreamOptions::snapshot.
// For one thread at a time, but for stop(). It reads ahead on a thread of its own.
class Snapshot {
 public:
  // It connects in the first read().
  static Snapshot from_server(ServerAddress server, SnapshotOptions options = {});

  Snapshot(Snapshot&& other) noexcept;
  Snapshot& operator=(Snapshot&& other) noexcept;
  ~Snapshot();

  // Returns the next rows, all of one table; they last until the next call. It returns none if nothing came within
  // about `wait`, between tables, and at the end. Throws Error, and the snapshot has then ended.
  std::span<const Change> read(std::chrono::milliseconds wait = std::chrono::seconds(1));
  [[nodiscard]] bool ended() const noexcept;
  // Whether it ended with every row delivered, and not by stop() or an error.
  [[nodiscard]] bool is_complete() const noexcept;

  // Ends the snapshot. For any thread, and for signal handlers.
  void stop() noexcept;

 private:
  class Impl;
  explicit Snapshot(std::unique_ptr<Impl> impl) noexcept;

  std::unique_ptr<Impl> impl_;
};

}  // namespace rowtap

#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/stop_signal.h"
#include "rowtap/filter.h"
#include "rowtap/server_address.h"
#include "rowtap/snapshot_options.h"
#include "snapshot/request.h"
#include "source/place.h"

namespace rowtap {

// What a snapshot has to put into the stream at one place. All that it points to lasts until the merger's next call.
struct SnapshotStep {
  enum class Kind : std::uint8_t {
    kWait,
    // Unless start.is_resumed: every row that the table has at its kTableComplete comes after this step, as a read or
    // as a change. It comes again, with no kTableComplete between, if the table has to be copied anew.
    kTableStart,
    kRows,
    // Also for a table that was dropped or renamed since its start.
    kTableComplete,
  };

  Kind kind = Kind::kWait;
  // kWait: poll again after this long at the latest, and sooner if the stream has moved.
  std::chrono::milliseconds wait{0};

  // The other kinds have these.
  const Table* table = nullptr;
  const SnapshotRequest* request = nullptr;
  // kTableStart.
  TableStart start;
  // kRows: Operation::kRead with `after`, and a transaction that has only a commit_time and a serial. Never empty.
  std::span<const Change> rows;
  // The table's rows so far, these included.
  std::uint64_t row_count = 0;
};

// Merges the rows that tables already hold into a stream of their changes. A row is handed out as it is at that very
// place of the stream, so no key ever moves back. For the stream's thread, and it starts no other.
//
//   observe() every change; between transactions, poll() and deliver the step before any further change.
class SnapshotMerger {
 public:
  struct Options {
    // It reads from whichever of the endpoints is the stream's server.
    ServerAddress address;
    // The stream's. It is made to ignore case where the server does.
    TableFilter filter;
    // Its `where` is not used; a request has its own.
    CopyOptions copy;
    // How long to try to reconnect. Nothing: for ever.
    std::optional<std::chrono::milliseconds> retry_for;
    // The same for a locked table, or a commit that is held back.
    std::optional<std::chrono::milliseconds> wait_for;
    // Each may be empty.
    std::function<void(const std::string&)> on_warning;
    std::function<void(const std::string&)> on_notice;
  };

  // `progress` is empty, or what progress() gave at the place where the stream resumes. It is connected only while it
  // has work. `stop` must outlive it. Throws ErrorKind::kState for a progress that it can't read.
  SnapshotMerger(Options options, const StopSignal& stop, std::string_view progress = {});
  SnapshotMerger(const SnapshotMerger&) = delete;
  SnapshotMerger& operator=(const SnapshotMerger&) = delete;
  ~SnapshotMerger();

  // Queues tables behind those that wait, unless the same request waits and has not begun. Throws ErrorKind::kUsage
  // for a malformed pattern.
  void request(SnapshotRequest request);
  // Forgets all requests.
  void cancel();

  // Every change that the filter wants, DDL too, in order and before any transform. Costs nothing when done().
  void observe(std::span<const Change> changes);
  // `delivered` lies behind all that was observed, and before all that was not. It makes at most one chunk's queries.
  // A lost connection or a locked table gives kWait. Throws Stopped, or an Error that a retry won't mend, such as
  // kAccess, or kUsage for a request that matches nothing or whose `where` the server refuses.
  SnapshotStep poll(const Place& delivered);

  [[nodiscard]] bool done() const noexcept;
  // What is left once all the steps and changes so far have taken effect: one line of ASCII without quotes or
  // backslashes, empty when done(). Cheap while it is unchanged.
  [[nodiscard]] const std::string& progress() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rowtap

#pragma once

#include <cstdint>
#include <memory>

#include "rowtap/change.h"

namespace rowtap {

// What is known when a table's copy starts. Estimates are the server's statistics, and may be far off.
struct TableStart {
  std::uint64_t estimated_rows = 0;
  // The copy goes on where an earlier process left it, which had delivered `earlier_rows`.
  bool is_resumed = false;
  std::uint64_t earlier_rows = 0;
  // What is known to wait behind this table.
  std::uint64_t later_tables = 0;
  std::uint64_t estimated_later_rows = 0;
};

// Watches a snapshot. It is called on the thread that reads the snapshot, which waits for it, and with no lock held.
// The arguments last for the call. Tables come one at a time; one that has to be copied anew starts a second time.
class SnapshotListener {
 public:
  virtual ~SnapshotListener() = default;

  virtual void on_table_start(const Table& /*table*/, const TableStart& /*start*/) {}
  // Just before the row is delivered.
  virtual void on_row(const Change& /*row*/) {}
  // `rows` counts from the table's last start, with the earlier rows of one that was resumed.
  virtual void on_table_complete(const Table& /*table*/, std::uint64_t /*rows*/) {}
};

// The listeners of a snapshot, which are called in the order in which they were added. For any thread at any time,
// also from inside a callback.
//
// What a listener throws is reported as a warning and counted. It stays a listener, and nobody else notices.
class SnapshotListeners {
 public:
  SnapshotListeners();
  SnapshotListeners(const SnapshotListeners&) = delete;
  SnapshotListeners& operator=(const SnapshotListeners&) = delete;
  ~SnapshotListeners();

  // It hears the next event, which may be in the middle of a table. Adding one twice, or null, does nothing.
  void add(std::shared_ptr<SnapshotListener> listener);
  // False if it was not there. This never waits, so a call that another thread has set out on may still arrive; the
  // listener is kept alive for it.
  bool remove(const SnapshotListener* listener);

  // How many calls have thrown.
  [[nodiscard]] std::uint64_t failures() const noexcept;

 private:
  friend class Announcer;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rowtap

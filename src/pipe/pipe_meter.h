#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "admin/status.h"
#include "pipe/tally.h"
#include "rowtap/snapshot_listener.h"

namespace rowtap {

// What a pipe has done since the service started. For any thread.
class PipeMeter final : public SnapshotListener {
 public:
  void count(const Tally& changes, std::uint64_t dead_letters, std::uint64_t skips);
  // Fills in the counts, and the snapshot's progress if status.snapshot.is_active.
  void report(PipeStatus& status) const;

  void on_table_start(const Table& table, const TableStart& start) override;
  void on_row(const Change& /*row*/) override { rows_.store(rows_ + 1, std::memory_order_relaxed); }
  void on_table_complete(const Table& table, std::uint64_t rows) override;

 private:
  mutable std::mutex mutex_;
  Tally changes_;
  std::uint64_t dead_letters_ = 0;
  std::uint64_t skips_ = 0;

  // Its table_rows are those from before `rows_` was `rows_at_table_start_`.
  SnapshotStatus snapshot_;
  std::uint64_t rows_at_table_start_ = 0;
  // Only the pipe's thread writes it.
  std::atomic<std::uint64_t> rows_ = 0;
};

}  // namespace rowtap

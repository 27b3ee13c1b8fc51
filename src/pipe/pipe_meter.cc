#include "pipe/pipe_meter.h"

namespace rowtap {

void PipeMeter::count(const Tally& changes, std::uint64_t dead_letters, std::uint64_t skips) {
  const std::scoped_lock lock(mutex_);
  changes_.add(changes);
  dead_letters_ += dead_letters;
  skips_ += skips;
}

void PipeMeter::report(PipeStatus& status) const {
  const std::scoped_lock lock(mutex_);
  status.changes = changes_.counts();
  status.dead_letters = dead_letters_;
  status.skips = skips_;
  const std::uint64_t rows = rows_;
  if (status.snapshot.is_active && !snapshot_.table.empty()) {
    status.snapshot = snapshot_;
    status.snapshot.table_rows += rows - rows_at_table_start_;
  }
  status.snapshot.rows = rows;
  status.snapshot.complete_tables = snapshot_.complete_tables;
}

void PipeMeter::on_table_start(const Table& table, const TableStart& start) {
  const std::scoped_lock lock(mutex_);
  snapshot_ = {.is_active = true,
               .table = table.database + '.' + table.name,
               .table_rows = start.earlier_rows,
               .estimated_table_rows = start.estimated_rows,
               .later_tables = start.later_tables,
               .estimated_later_rows = start.estimated_later_rows,
               .complete_tables = snapshot_.complete_tables};
  rows_at_table_start_ = rows_;
}

void PipeMeter::on_table_complete(const Table& /*table*/, std::uint64_t /*rows*/) {
  const std::scoped_lock lock(mutex_);
  snapshot_ = {.complete_tables = snapshot_.complete_tables + 1};
}

}  // namespace rowtap

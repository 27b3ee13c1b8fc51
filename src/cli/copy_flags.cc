#include "cli/copy_flags.h"

#include "cli/progress_bar.h"

namespace rowtap::cli {

void CopyFlags::add_to(Flags& command) {
  command.text("--where", where_, "SQL", "Copy only the rows that meet this condition, in which times are UTC");
  command.number("--rows-per-second", rows_per_second_, "Copy no faster than this (default: no limit)");
  command.number("--chunk-rows", chunk_rows_,
                 "The most rows that one query reads (default: " + std::to_string(CopyOptions().chunk_rows) + ")");
}

bool CopyFlags::given() const { return !where_.empty() || rows_per_second_ != 0 || chunk_rows_ != 0; }

CopyOptions CopyFlags::options() const {
  CopyOptions options{
      .where = where_, .rows_per_second = rows_per_second_, .listeners = std::make_shared<SnapshotListeners>()};
  if (chunk_rows_ != 0) options.chunk_rows = chunk_rows_;
  options.listeners->add(make_progress_bar());
  return options;
}

}  // namespace rowtap::cli

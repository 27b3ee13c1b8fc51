#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "rowtap/snapshot_listener.h"

namespace rowtap {

// How tables are copied (docs/snapshots.md).
struct CopyOptions {
  // An SQL condition that every table's rows must meet; empty for all rows.
  std::string where;
  // Zero: as fast as the server reads.
  std::uint32_t rows_per_second = 0;
  // The most that one query reads. A chunk has at least one row, however large.
  std::uint32_t chunk_rows = 32768;
  std::uint32_t chunk_bytes = std::uint32_t{4} << 20;
  // May be null. Keep a copy of the pointer to add and remove listeners while the snapshot runs.
  std::shared_ptr<SnapshotListeners> listeners;
};

}  // namespace rowtap

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "binlog/log_cursor.h"
#include "capture/row_plan.h"
#include "capture/spool.h"
#include "rowtap/change.h"

namespace rowtap {

// The events around a transaction's changes. Zero where the server logs none.
struct Framing {
  // Of BEGIN.
  std::uint64_t begin_offset = 0;
  std::uint32_t begin_size = 0;
  std::uint32_t end_seconds = 0;
  // MySQL's logical clock.
  std::uint64_t last_committed = 0;
  std::uint64_t sequence_number = 0;
};
static_assert(sizeof(Framing) == 32, "it is stored as it is");

// A transaction whose rows are still bytes. It holds all that decoding needs, whatever DDL comes later.
struct RawTransaction {
  Spool records;
  // Keeps alive the plans that the records point to.
  std::vector<std::shared_ptr<const RowPlan>> plans;
  // The file of its events; for XA that may be an earlier one than the commit's.
  std::string file;
  // Some record is wanted, or was until a rollback to a savepoint.
  bool has_changes = false;
};

// Sets the id, the place and the time.
void describe(const TransactionHead& head, Transaction& transaction);

}  // namespace rowtap

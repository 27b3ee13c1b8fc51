#pragma once

#include <memory>
#include <string>
#include <vector>

#include "binlog/log_cursor.h"
#include "capture/row_plan.h"
#include "capture/spool.h"
#include "rowtap/change.h"

namespace rowtap {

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

#pragma once

#include <memory>
#include <string>

#include "binlog/rows_event.h"
#include "capture/row_plan.h"

namespace rowtap {

// What a reader makes of a table's rows.
struct PlanChoice {
  bool wanted = true;
  // Go on with what is known where the columns are not.
  bool positional = false;
  // A server could have been asked for them.
  bool has_server = true;
};

// The plan for a table map whose `shape` is settled. `doubt` says why its columns are unknown or not certain, and is
// empty if they are known. A map that can't be read gives a plan with a refusal.
std::shared_ptr<const RowPlan> make_plan(Bytes table_description, ServerVersion server, TableShape shape,
                                         std::string doubt, PlanChoice choice);

// How many changes the rows of an unwanted table stand for in `seq`.
std::uint64_t count_rows(const RowPlan& plan, RowsKind kind, Bytes columns, Bytes rows);

}  // namespace rowtap

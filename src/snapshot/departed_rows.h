#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include "rowtap/change.h"
#include "snapshot/table_plan.h"

namespace rowtap {

// The rows of a table without a key that the stream has updated or deleted since its read began. Handing out what the
// read holds of them would bring them back.
class DepartedRows {
 public:
  // For a row change to a table of the plan's layout. False if the read can't be used any more.
  bool follow(const TablePlan& plan, const Change& change);
  // Takes one row out for each that has departed, and returns the rest.
  std::span<const Change> sift(const TablePlan& plan, std::span<Change> rows);

 private:
  std::unordered_map<std::size_t, std::uint64_t> count_by_hash_;
  std::string identity_;
};

}  // namespace rowtap

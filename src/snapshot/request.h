#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rowtap {

// A TableFilter as it is written, so that it can be stored.
struct TablePatterns {
  std::vector<std::string> include;
  std::vector<std::string> exclude;

  bool operator==(const TablePatterns&) const = default;
};

// Tables to copy, among those that the stream's filter wants.
struct SnapshotRequest {
  // Empty: all of them.
  TablePatterns tables;
  // Leaves out what these want: the filter as it was before it grew.
  std::optional<TablePatterns> except;
  // An SQL condition on the rows; empty for all.
  std::string where;
  // A table that is named but doesn't exist, or no table at all, is then a warning and not an error.
  bool may_match_nothing = false;
  // The caller's own, handed back with each step.
  std::string label;

  bool operator==(const SnapshotRequest&) const = default;
};

}  // namespace rowtap

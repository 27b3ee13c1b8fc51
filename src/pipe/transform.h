#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/section.h"
#include "rowtap/change.h"

namespace rowtap {

// What a pipe's configuration says about operations, rows, columns and table names. Immutable.
struct TransformSettings;

// Null if the pipe has none of these keys.
std::shared_ptr<const TransformSettings> read_transform(Section& pipe);

// Applies them to the changes of one pipe, on one thread. A setting that doesn't fit a table throws ErrorKind::kUsage,
// and a row that lacks a column which a condition needs, or the loss of one of many merged tables, kUnsupported.
class Transform {
 public:
  // `ignores_case`: the source has lower_case_table_names.
  Transform(const std::shared_ptr<const TransformSettings>& settings, bool ignores_case);
  ~Transform();

  // Whether the change is delivered at all. An update that leaves or enters the condition becomes a delete or an
  // insert. It may be asked twice about a change, and always answers alike.
  bool admit(Change& change);
  // An admitted change as the sink gets it. The result lasts until the next call of reshape(). The loss of a
  // shard throws here, not in admit().
  const Change& reshape(const Change& change);
  // The table as the sink sees it, likewise. It throws all that the table's changes would for a setting's sake.
  const Table& reshape(const Table& table);

  // What is to be said of blocks that no table has matched so far.
  struct Unmatched {
    // Of blocks that hide columns, where a slip in `match` shows them.
    std::vector<std::string> leaks;
    std::vector<std::string> warnings;
  };
  [[nodiscard]] Unmatched unmatched_blocks() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rowtap

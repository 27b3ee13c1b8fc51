#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "rowtap/change.h"

namespace rowtap {

struct ConditionNode;

// A condition fitted to one table's columns. Immutable.
class RowTest {
 public:
  // Whether it is true, and neither false nor NULL. No column of columns() may be absent.
  [[nodiscard]] bool holds(Row row) const;
  // The indexes of the columns that it reads.
  [[nodiscard]] const std::vector<std::size_t>& columns() const noexcept { return columns_; }

 private:
  friend class Condition;

  std::shared_ptr<const ConditionNode> root_;
  std::vector<std::size_t> columns_;
};

// A condition on rows, in the words of SQL's WHERE (docs/transforms.md). Immutable. Faults are ErrorKind::kUsage, and
// quote no value.
class Condition {
 public:
  explicit Condition(std::string_view text);

  [[nodiscard]] RowTest bind(const Table& table) const;

 private:
  std::shared_ptr<const ConditionNode> root_;
};

}  // namespace rowtap

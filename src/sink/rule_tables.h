#pragma once

#include <string_view>
#include <vector>

#include "config/section.h"
#include "rowtap/filter.h"
#include "rowtap/table.h"

namespace rowtap {

// The tables that a sink's rule names. Whether case counts is known only once the source has answered.
class RuleTables {
 public:
  RuleTables() = default;
  explicit RuleTables(const TableFilter& filter) : exact_(filter), folded_(filter.ignoring_case()) {}

  // The patterns in a rule's `table`; all tables if it has none.
  static RuleTables read(Section& rule);

  [[nodiscard]] bool has(std::string_view database, std::string_view table, bool ignores_case) const {
    return (ignores_case ? folded_ : exact_).wants_table(database, table);
  }
  [[nodiscard]] bool has_any_in(std::string_view database, bool ignores_case) const {
    return (ignores_case ? folded_ : exact_).wants_database(database);
  }
  [[nodiscard]] bool has_any_of(const std::vector<Table>& tables, bool ignores_case) const;

 private:
  TableFilter exact_;
  TableFilter folded_;
};

}  // namespace rowtap

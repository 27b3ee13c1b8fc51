#include "sink/rule_tables.h"

#include <algorithm>

namespace rowtap {

RuleTables RuleTables::read(Section& rule) {
  const auto patterns = rule.texts("table");
  if (patterns && patterns->empty()) rule.fail("table", "it names no table; leave it out to mean all");
  try {
    return RuleTables(TableFilter(patterns.value_or(std::vector<std::string>()), {}));
  } catch (const Error& error) {
    rule.fail("table", error.what());
  }
}

bool RuleTables::has_any_of(const std::vector<Table>& tables, bool ignores_case) const {
  return std::ranges::any_of(tables, [&](const Table& table) { return has(table.database, table.name, ignores_case); });
}

}  // namespace rowtap

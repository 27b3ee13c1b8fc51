#include "change/column_lookup.h"

#include <fmt/core.h>

#include "base/words.h"
#include "charset/name_case.h"

namespace rowtap {

std::optional<std::size_t> column_index(const Table& table, std::string_view name) {
  const std::string wanted = lower_name(name);
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (lower_name(table.columns[i].name) == wanted) return i;
  }
  return {};
}

std::string lack_of_column(const Table& table, std::string_view name) {
  constexpr std::size_t kMostListed = 40;
  std::string columns;
  for (std::size_t i = 0; i < table.columns.size() && i <= kMostListed; ++i) {
    columns += (i == 0 ? "" : ", ") + (i == kMostListed ? "and more" : table.columns[i].name);
  }
  return printable(fmt::format("{}.{} has no column {} ({})", table.database, table.name, quoted_name(name),
                               table.schema_known ? "it has " + columns : "its columns at that time are unknown"));
}

}  // namespace rowtap

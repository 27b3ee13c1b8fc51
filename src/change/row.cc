#include "rowtap/row.h"

#include "base/fail.h"
#include "change/column_lookup.h"
#include "change/value_text.h"

namespace rowtap {

const Value& column_value(const Table& table, Row row, std::string_view column) {
  const std::optional<std::size_t> index = column_index(table, column);
  if (!index) throw Error(ErrorKind::kUsage, lack_of_column(table, column));
  if (row.size() != table.columns.size()) {
    fail(ErrorKind::kUsage, "this is no row of {}.{}; an insert has no `before`, and a delete no `after`",
         table.database, table.name);
  }
  return row[*index];
}

std::string to_text(const Value& value) {
  Buffer text;
  append_plain_text(text, value);
  return std::string(text.text());
}

}  // namespace rowtap

#pragma once

#include <string>
#include <string_view>

#include "rowtap/change.h"

namespace rowtap {

// A row's value by its column's name, in any case. Throws ErrorKind::kUsage if the table has no such column, or if the
// row is empty, as `before` is for an insert.
const Value& column_value(const Table& table, Row row, std::string_view column);

// A value as docs/events.md shows it, without JSON's quotes and escapes, and with bytes as they are. Empty for NULL and
// for an absent value.
std::string to_text(const Value& value);

}  // namespace rowtap

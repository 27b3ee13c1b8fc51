#include "snapshot/row_identity.h"

#include <array>

#include "base/bytes.h"

namespace rowtap {

bool identify(std::string& out, Row image, Row unchanged, std::span<const std::size_t> columns) {
  out.clear();
  for (const std::size_t column : columns) {
    const Value& value = image[column].is_absent() && !unchanged.empty() ? unchanged[column] : image[column];
    if (value.is_absent()) return false;
    const std::array<std::uint64_t, 2> numbers{
        value.as_unsigned(), has_text(value) ? value.as_text().size() : value.as_date_time().microsecond};
    out += static_cast<char>(value.kind());
    out += as_text(std::as_bytes(std::span(numbers)));
    if (has_text(value)) out += value.as_text();
  }
  return true;
}

bool has_same_layout(const Table& left, const Table& right) {
  const auto is_same = [](const Column& one, const Column& other) {
    return one.name == other.name && one.type == other.type;
  };
  return left.schema_known && right.schema_known && std::ranges::equal(left.columns, right.columns, is_same);
}

}  // namespace rowtap

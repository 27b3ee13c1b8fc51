#include "format/debezium/field.h"

#include <algorithm>

#include "format/debezium/default_value.h"

namespace rowtap::debezium {
namespace {

Encoding encoding_of(const Column& column, const FormatOptions& options) {
  using enum ColumnType;
  switch (column.type) {
    case kBigInt:
      return column.is_unsigned && options.unsigned_as_decimal ? Encoding::kUnscaled : Encoding::kPlain;
    case kFloat:
      return column.declared_type.starts_with("float(") ? Encoding::kDouble : Encoding::kPlain;
    case kDecimal:
      if (options.decimals == FormatOptions::Decimals::kString) return Encoding::kPlain;
      return options.decimals == FormatOptions::Decimals::kDouble ? Encoding::kDouble : Encoding::kUnscaled;
    case kBit:
      return column.length == 1 ? Encoding::kBoolean : Encoding::kBits;
    case kDate:
      return Encoding::kDays;
    case kDateTime:
      return column.scale <= 3 ? Encoding::kMilliseconds : Encoding::kMicroseconds;
    case kTimestamp:
      return Encoding::kZoned;
    case kGeometry:
      return column.declared_type == "point" ? Encoding::kPoint : Encoding::kGeometry;
    default:
      return Encoding::kPlain;
  }
}

}  // namespace

Field::Field(const Column& column, const FormatOptions& options)
    : encoding(encoding_of(column, options)),
      bytes(static_cast<std::uint8_t>(std::min<std::uint32_t>((column.length + 7) / 8, sizeof(std::uint64_t)))) {
  const bool needs_a_date = !column.nullable && encoding >= Encoding::kDays && encoding <= Encoding::kZoned;
  if (needs_a_date) stand_in = encoding == Encoding::kZoned ? R"("1970-01-01T00:00:00Z")" : "0";

  std::string storage;
  const std::optional<Value> value = default_value_of(column, encoding == Encoding::kDouble, storage);
  Buffer text;
  Buffer scratch;
  if (!value || append_value(text, *value, *this, scratch) == Outcome::kNoSuchDay || text.text() == "null") return;
  default_value = text.text();
  if (needs_a_date) stand_in = default_value;
}

}  // namespace rowtap::debezium

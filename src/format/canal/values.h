#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/time_zone.h"
#include "rowtap/table.h"
#include "rowtap/value.h"

// Columns and their values as Canal shows them.
namespace rowtap::canal {

// A column's constants of java.sql.Types, which in Canal also depend on the value.
struct SqlTypes {
  std::int32_t usual = 0;
  std::int32_t of_null = 0;
  // Of an unsigned number from `least_large` on, which Java's signed type can't hold.
  std::int32_t of_large = 0;
  std::uint64_t least_large = 0;
};

SqlTypes sql_types_of(const Column& column);
std::string mysql_type_of(const Column& column);

// Valid UTF-8, in the value itself or in `scratch`, which it clears. Empty for NULL.
std::string_view text_of(const Value& value, ColumnType type, const TimeZone& zone, Buffer& scratch);

}  // namespace rowtap::canal

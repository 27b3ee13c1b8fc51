#include "inspect/mysqlbinlog/column_type.h"

#include <array>

namespace rowtap::mysqlbinlog {

std::string type_name(const MappedColumn& column) {
  using enum FieldType;
  constexpr std::array<std::string_view, 5> kBlobSizes = {"", "TINY", "", "MEDIUM", "LONG"};
  switch (column.type) {
    case kTiny:
      return "TINYINT";
    case kShort:
      return "SHORTINT";
    case kInt24:
      return "MEDIUMINT";
    case kLong:
      return "INT";
    case kLongLong:
      return "LONGINT";
    case kFloat:
      return "FLOAT";
    case kDouble:
      return "DOUBLE";
    case kDecimal:
      return fmt::format("DECIMAL({},{})", column.length, column.scale);
    case kBit:
      return fmt::format("BIT({})", column.length);
    case kYear:
      return "YEAR";
    case kDate:
      return "DATE";
    case kOldTime:
      return "TIME";
    case kOldDateTime:
      return "DATETIME";
    case kOldTimestamp:
      return "TIMESTAMP";
    case kTime:
      return fmt::format("TIME({})", column.scale);
    case kDateTime:
      return fmt::format("DATETIME({})", column.scale);
    case kTimestamp:
      return fmt::format("TIMESTAMP({})", column.scale);
    case kEnum:
      return column.size == 1 ? "ENUM(1 byte)" : "ENUM(2 bytes)";
    case kSet:
      return fmt::format("SET({} bytes)", column.size);
    case kVarChar:
      return fmt::format("VARSTRING({})", column.length);
    case kString:
      return fmt::format("STRING({})", column.length);
    case kBlob:
      return fmt::format("{0}BLOB/{0}TEXT", kBlobSizes[column.size]);
    case kGeometry:
      return "GEOMETRY";
    case kVector:
      return "VECTOR";
    default:
      return "JSON";
  }
}

unsigned metadata_number(const MappedColumn& column) noexcept {
  using enum FieldType;
  const auto type_byte = static_cast<unsigned>(column.type) << 8;
  switch (column.type) {
    case kFloat:
    case kDouble:
      return column.size;
    case kDecimal:
      return column.length << 8 | column.scale;
    case kBit:
      return column.length / 8 << 8 | column.length % 8;
    case kEnum:
    case kSet:
      return type_byte | column.size;
    case kString:  // The length's two high bits are inverted into the type.
      return (type_byte ^ (column.length & 0x300) << 4) | (column.length & 0xff);
    case kVarChar:
      return column.length;
    default:
      return column.prefixed ? column.size : column.scale;
  }
}

}  // namespace rowtap::mysqlbinlog

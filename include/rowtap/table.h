#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rowtap {

enum class ColumnType : std::uint8_t {
  kTinyInt,
  kSmallInt,
  kMediumInt,
  kInt,
  kBigInt,
  kBit,
  kYear,
  kFloat,
  kDouble,
  kDecimal,
  kDate,
  kTime,
  kDateTime,
  kTimestamp,
  kChar,
  kVarChar,
  kText,  // Of any size. MariaDB's JSON is one too.
  kBinary,
  kVarBinary,
  kBlob,  // Of any size.
  kEnum,
  kSet,
  kJson,
  kGeometry,  // Of any shape.
  kVector,
  kUuid,
  kInet4,
  kInet6,
};

// A column as it was when a change was made. All text is UTF-8.
struct Column {
  std::string name;
  ColumnType type = ColumnType::kInt;
  // As COLUMN_TYPE in information_schema shows it: `decimal(8,2) unsigned`. Empty where only row metadata is known.
  std::string declared_type;
  // Characters of CHAR and VARCHAR, bytes of BINARY and VARBINARY, the most bytes of TEXT and BLOB, bits of BIT,
  // digits of DECIMAL, dimensions of VECTOR.
  std::uint32_t length = 0;
  // Digits after the point of DECIMAL, TIME, DATETIME and TIMESTAMP.
  std::uint8_t scale = 0;
  bool is_unsigned = false;
  bool nullable = true;
  bool generated = false;
  bool invisible = false;
  // Of text, ENUM and SET columns: `utf8mb4`, `utf8mb3`, `latin1`. Empty for other types, and where it is not known.
  std::string charset;
  // Of ENUM and SET, in the declared order.
  std::vector<std::string> labels;
  // The default's text if it is a literal other than NULL.
  std::optional<std::string> default_literal;

  bool operator==(const Column&) const = default;
};

// A table as it was when a change was made. Immutable once a stream has handed it out.
struct Table {
  std::string database;
  std::string name;
  std::vector<Column> columns;
  // Indexes into `columns`, in key order: the primary key, else the unique key that the server promotes, else none.
  std::vector<std::size_t> primary_key;
  // If false, the columns are named @1, @2, … and only what the binlog tells of their types is filled in.
  bool schema_known = true;
  // Never the same for two Table objects from streams in one process, so it can key a cache.
  std::uint64_t serial = 0;
};

}  // namespace rowtap

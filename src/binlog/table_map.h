#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "binlog/event.h"
#include "binlog/rows_event.h"

namespace rowtap {

// How a column's cells are encoded.
enum class FieldType : std::uint8_t {
  kTiny = 1,
  kShort = 2,
  kLong = 3,
  kFloat = 4,
  kDouble = 5,
  kOldTimestamp = 7,
  kLongLong = 8,
  kInt24 = 9,
  kDate = 10,
  kOldTime = 11,
  kOldDateTime = 12,
  kYear = 13,
  kNewDate = 14,
  kVarChar = 15,
  kBit = 16,
  kTimestamp = 17,
  kDateTime = 18,
  kTime = 19,
  kTypedArray = 20,  // The hidden column of a multi-valued index.
  kCompressedBlob = 140,
  kCompressedVarChar = 141,
  kVector = 242,
  kJson = 245,
  kDecimal = 246,
  kEnum = 247,
  kSet = 248,
  kBlob = 252,
  kVarString = 253,
  kString = 254,
  kGeometry = 255,
};

struct MappedColumn {
  // kNewDate, kVarString and the compressed types never stand here: they are kDate, kVarChar and kBlob.
  FieldType type{};
  bool compressed = false;
  bool nullable = false;
  // The most bytes of a string, the bits of a BIT, the digits of a DECIMAL.
  std::uint32_t length = 0;
  std::uint8_t scale = 0;
  // The bytes of a cell, or of its length if `prefixed`.
  std::uint8_t size = 0;
  bool prefixed = false;

  // The optional metadata. MySQL 8 always logs the first two; the rest needs binlog_row_metadata=FULL.
  std::optional<bool> is_unsigned;
  std::uint32_t collation = 0;
  std::string_view name;
  std::vector<std::string_view> labels;
  std::uint32_t dimensions = 0;
  bool invisible = false;
};

// A view of a table map event.
struct TableMap {
  std::string_view database;
  std::string_view table;
  std::vector<MappedColumn> columns;
  // Full metadata: the columns have names and labels, and `primary_key` counts.
  bool named = false;
  std::vector<std::size_t> primary_key;
};

// A table map's id, and the rest, which is the same each time that a table is mapped.
struct TableMapEvent {
  TableId table_id{};
  Bytes description;
};

TableMapEvent split_table_map(const Event& event, const Format& format);

// Throws ErrorKind::kCorrupt. An unknown column type throws kUnsupported.
TableMap parse_table_map(Bytes description, ServerVersion server);
// Reads `database` and `table` alone.
TableMap parse_mapped_name(Bytes description);

}  // namespace rowtap

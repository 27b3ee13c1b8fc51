#pragma once

#include <cstdint>

#include "base/buffer.h"
#include "base/byte_reader.h"
#include "binlog/event.h"

namespace rowtap {

// Names a table from its table map to the end of the statement, and no longer.
enum class TableId : std::uint64_t {};

enum class RowsKind : std::uint8_t { kInsert, kUpdate, kPartialUpdate, kDelete };

struct RowsEvent {
  RowsKind kind = RowsKind::kInsert;
  TableId table_id{};
  bool ends_statement = false;
  bool skips_foreign_keys = false;
  std::uint64_t column_count = 0;
  // A bitmap of the columns in each row's image, or two for the two images of an update.
  Bytes columns;
  Bytes rows;
};

// Reads any event of EventRole::kRows. Compressed rows are unpacked into `scratch`.
RowsEvent parse_rows(const Event& event, const Format& format, Buffer& scratch);

// The first field of table maps and rows events.
inline TableId read_table_id(ByteReader& reader, const Format& format) {
  // Before MySQL 5.1.4 it had four bytes.
  return TableId{reader.uint_le(format.post_header_size(EventType::kTableMap) == 6 ? 4 : 6)};
}

constexpr bool is_update(RowsKind kind) noexcept {
  return kind == RowsKind::kUpdate || kind == RowsKind::kPartialUpdate;
}

constexpr std::size_t bitmap_bytes(std::size_t bits) noexcept { return (bits + 7) / 8; }

// Of RowsEvent::columns.
constexpr std::size_t column_bitmap_bytes(RowsKind kind, std::size_t column_count) noexcept {
  return bitmap_bytes(column_count) * (is_update(kind) ? 2 : 1);
}

// The caller has checked the size.
inline bool bit_at(Bytes bitmap, std::size_t index) noexcept {
  return (std::to_integer<unsigned>(bitmap[index / 8]) >> (index % 8) & 1U) != 0;
}

// The servers allow 4096, and hidden ones for their keys.
inline constexpr std::uint64_t kMaxColumns = 8192;

}  // namespace rowtap

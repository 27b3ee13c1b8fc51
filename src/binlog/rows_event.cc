#include "binlog/rows_event.h"

#include "base/fail.h"
#include "binlog/query_event.h"

namespace rowtap {
namespace {

RowsKind kind_of(EventType type) noexcept {
  using enum EventType;
  switch (type) {
    case kWriteRowsV1:
    case kWriteRows:
    case kWriteRowsCompressedV1:
    case kWriteRowsCompressed:
      return RowsKind::kInsert;
    case kUpdateRowsV1:
    case kUpdateRows:
    case kUpdateRowsCompressedV1:
    case kUpdateRowsCompressed:
      return RowsKind::kUpdate;
    case kPartialUpdateRows:
      return RowsKind::kPartialUpdate;
    default:
      return RowsKind::kDelete;
  }
}

}  // namespace

RowsEvent parse_rows(const Event& event, const Format& format, Buffer& scratch) {
  constexpr unsigned kEndsStatement = 1;
  constexpr unsigned kSkipsForeignKeys = 2;
  const bool compressed = event.type >= EventType::kWriteRowsCompressedV1;
  const bool version_two = event.type >= (compressed ? EventType::kWriteRowsCompressed : EventType::kWriteRows);

  ByteReader reader(event.body);
  RowsEvent rows{.kind = kind_of(event.type), .table_id = read_table_id(reader, format)};
  const unsigned flags = reader.u16();
  rows.ends_statement = (flags & kEndsStatement) != 0;
  rows.skips_foreign_keys = (flags & kSkipsForeignKeys) != 0;
  // Partition numbers and NDB's data, behind a length that counts itself.
  if (version_two) reader.skip(reader.u16() - std::uint64_t{2});
  rows.column_count = reader.length_encoded();
  if (rows.column_count > kMaxColumns) fail(ErrorKind::kCorrupt, "rows claim {} columns", rows.column_count);
  rows.columns = reader.take(column_bitmap_bytes(rows.kind, rows.column_count));
  rows.rows = compressed ? unpack_mariadb_tail(reader.rest(), scratch) : reader.rest();
  return rows;
}

}  // namespace rowtap

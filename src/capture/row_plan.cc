#include "capture/row_plan.h"

#include <algorithm>

#include "capture/logged_statement.h"
#include "charset/charset.h"
#include "value/temporal.h"

namespace rowtap {
namespace {

CellReader time_reader(FieldType type) noexcept {
  switch (type) {
    case FieldType::kDateTime:
      return CellReader::kDateTime;
    case FieldType::kTime:
      return CellReader::kTime;
    case FieldType::kTimestamp:
      return CellReader::kTimestamp;
    case FieldType::kOldDateTime:
      return CellReader::kOldDateTime;
    case FieldType::kOldTime:
      return CellReader::kOldTime;
    default:
      return CellReader::kOldTimestamp;
  }
}

CellReader reader_of(const Column& column, const MappedColumn& logged, const Charset* charset) noexcept {
  using enum ColumnType;
  switch (column.type) {
    case kTinyInt:
    case kSmallInt:
    case kMediumInt:
    case kInt:
    case kBigInt:
      return column.is_unsigned ? CellReader::kUnsigned : CellReader::kSigned;
    case kBit:
      return CellReader::kBit;
    case kYear:
      return CellReader::kYear;
    case kFloat:
      return CellReader::kFloat;
    case kDouble:
      return CellReader::kDouble;
    case kDecimal:
      return CellReader::kDecimal;
    case kDate:
      return CellReader::kDate;
    case kTime:
    case kDateTime:
    case kTimestamp:
      return time_reader(logged.type);
    case kChar:
    case kVarChar:
    case kText:
      if (charset == nullptr) return CellReader::kTextOrBytes;
      return charset->is_utf8() && !logged.compressed ? CellReader::kUtf8 : CellReader::kText;
    case kBinary:
      return CellReader::kBinary;
    case kVarBinary:
    case kBlob:
    case kGeometry:
      return CellReader::kBytes;
    case kEnum:
      return column.labels.empty() ? CellReader::kUnsigned : CellReader::kEnum;
    case kSet:
      return column.labels.empty() ? CellReader::kUnsigned : CellReader::kSet;
    case kJson:
      return CellReader::kJson;
    case kVector:
      return CellReader::kVector;
    case kUuid:
      return CellReader::kUuid;
    case kInet4:
      return CellReader::kInet4;
    case kInet6:
      return CellReader::kInet6;
  }
  return CellReader::kSkip;
}

// Enough to step over the cell. `scale` is the declared one, which the map lacks for the old time formats.
CellPlan layout_of(const MappedColumn& logged, std::uint8_t scale) {
  CellPlan cell{.size = logged.size,
                .prefixed = logged.prefixed,
                .scale = scale,
                .compressed = logged.compressed,
                .is_json = logged.type == FieldType::kJson,
                .max_bytes = logged.length};
  if (logged.type == FieldType::kOldDateTime) cell.size = old_date_time_bytes(scale);
  if (logged.type == FieldType::kOldTime) cell.size = old_time_bytes(scale);
  if (logged.type == FieldType::kOldTimestamp) cell.size = old_timestamp_bytes(scale);
  if (logged.type == FieldType::kDecimal) {
    cell.decimal = DecimalLayout(logged.length, logged.scale);
    cell.size = static_cast<std::uint8_t>(cell.decimal.size());
  }
  return cell;
}

// A hidden row end is a TIMESTAMP(6), or in a table versioned by transaction id a BIGINT UNSIGNED.
void read_as_row_end(CellPlan& cell, const MappedColumn& logged) {
  if (logged.type == FieldType::kLongLong) cell.reader = CellReader::kUnsigned;
  if (logged.type == FieldType::kTimestamp || logged.type == FieldType::kOldTimestamp) {
    cell.reader = time_reader(logged.type);
  }
}

}  // namespace

RowPlan::RowPlan(const TableMap& map, TableShape table_shape, ServerVersion version)
    : shape(std::move(table_shape)), server(version), wanted(!shape.is_sequence) {
  const std::vector<Column>& columns = shape.table.columns;
  shape.columns.resize(map.columns.size());
  slots = columns.size() + (map.columns.size() > columns.size() ? kExtraSlots : 0);
  for (std::size_t i = 0; i < map.columns.size(); ++i) {
    const MappedColumn& logged = map.columns[i];
    const std::optional<std::size_t> index = shape.columns[i];
    // The only hidden times are those of system versioning.
    const std::uint8_t hidden_scale = shape.row_end && logged.type == FieldType::kOldTimestamp ? 6 : logged.scale;
    CellPlan& cell = cells.emplace_back(layout_of(logged, index ? columns[*index].scale : hidden_scale));
    json_columns += cell.is_json ? 1 : 0;
    if (!index) {
      if (shape.row_end == i) read_as_row_end(cell, logged);
      cell.slot = static_cast<std::uint32_t>(columns.size() + (shape.row_end == i ? kRowEndSlot : kHiddenSlot));
      continue;
    }
    cell.column = &columns[*index];
    cell.slot = static_cast<std::uint32_t>(*index);
    if (!cell.column->charset.empty()) {
      // One collation, latin2_czech_cs, converts differently from its character set.
      const Charset* of_collation = logged_charset(logged.collation, server);
      cell.charset = of_collation != nullptr ? of_collation : Charset::named(cell.column->charset, server.flavor);
    }
    cell.reader = reader_of(*cell.column, logged, cell.charset);
    cell.padded = cell.column->type == ColumnType::kChar;
    cell.has_doubtful_labels = std::ranges::count(shape.doubtful_labels, *index, &DoubtfulLabel::column) > 0;
  }
}

}  // namespace rowtap

#include "capture/table_shape.h"

#include <algorithm>

#include "base/column_types.h"
#include "base/fail.h"
#include "capture/logged_statement.h"
#include "change/serial.h"
#include "charset/charset.h"
#include "schema/repertoire.h"

namespace rowtap {
namespace {

// The type that a column has in the table map, which knows text and bytes alike.
ColumnType logged_type(ColumnType type) noexcept {
  using enum ColumnType;
  switch (type) {
    case kBinary:
    case kUuid:
    case kInet4:
    case kInet6:
      return kChar;
    case kVarBinary:
      return kVarChar;
    case kBlob:
      return kText;
    default:
      return type;
  }
}

ColumnType logged_type(FieldType type) noexcept {
  switch (type) {
    case FieldType::kTiny:
      return ColumnType::kTinyInt;
    case FieldType::kShort:
      return ColumnType::kSmallInt;
    case FieldType::kInt24:
      return ColumnType::kMediumInt;
    case FieldType::kLong:
      return ColumnType::kInt;
    case FieldType::kLongLong:
      return ColumnType::kBigInt;
    case FieldType::kBit:
      return ColumnType::kBit;
    case FieldType::kYear:
      return ColumnType::kYear;
    case FieldType::kFloat:
      return ColumnType::kFloat;
    case FieldType::kDouble:
      return ColumnType::kDouble;
    case FieldType::kDecimal:
      return ColumnType::kDecimal;
    case FieldType::kDate:
      return ColumnType::kDate;
    case FieldType::kTime:
    case FieldType::kOldTime:
      return ColumnType::kTime;
    case FieldType::kDateTime:
    case FieldType::kOldDateTime:
      return ColumnType::kDateTime;
    case FieldType::kTimestamp:
    case FieldType::kOldTimestamp:
      return ColumnType::kTimestamp;
    case FieldType::kString:
      return ColumnType::kChar;
    case FieldType::kVarChar:
      return ColumnType::kVarChar;
    case FieldType::kEnum:
      return ColumnType::kEnum;
    case FieldType::kSet:
      return ColumnType::kSet;
    case FieldType::kJson:
    case FieldType::kTypedArray:
      return ColumnType::kJson;
    case FieldType::kGeometry:
      return ColumnType::kGeometry;
    case FieldType::kVector:
      return ColumnType::kVector;
    default:
      return ColumnType::kText;
  }
}

// The most bytes of a value; a compressed cell has one more for its header.
std::uint32_t max_bytes(const MappedColumn& logged) noexcept {
  return logged.compressed && logged.type == FieldType::kVarChar ? logged.length - 1 : logged.length;
}

void set_charset(Column& column, const Charset& charset) {
  if (!charset.is_binary() || has_labels(column.type)) {
    column.charset = charset.name();
  } else if (column.type == ColumnType::kText) {
    column.type = ColumnType::kBlob;
  } else {
    column.type = column.type == ColumnType::kChar ? ColumnType::kBinary : ColumnType::kVarBinary;
  }
}

// All that the table map tells of a column.
Column column_of(const MappedColumn& logged, ServerVersion server) {
  Column column{.name = std::string(logged.name),
                .type = logged_type(logged.type),
                .length = logged.type == FieldType::kVector ? logged.dimensions : max_bytes(logged),
                .scale = logged.scale,
                .is_unsigned = logged.is_unsigned.value_or(false),
                .nullable = logged.nullable,
                .invisible = logged.invisible};
  const Charset* charset = logged_charset(logged.collation, server);
  if (charset == nullptr || !(is_text_type(column.type) || has_labels(column.type))) return column;
  if (column.type != ColumnType::kText) column.length /= charset->max_char_bytes();
  set_charset(column, *charset);
  for (const std::string_view label : logged.labels) column.labels.push_back(charset->to_utf8(label));
  return column;
}

// The bytes that the declared column takes in the map; zero where that can't be told.
std::uint32_t declared_bytes(const Column& column, ServerVersion server) {
  if (column.type == ColumnType::kUuid || column.type == ColumnType::kInet6) return 16;
  if (column.type == ColumnType::kInet4) return 4;
  if (!is_text_type(column.type)) return column.length;
  const Charset* charset = Charset::named(column.charset, server.flavor);
  return charset == nullptr ? 0 : column.length * charset->max_char_bytes();
}

bool same_charset(const Column& column, const Column& logged) {
  // A column of unknown character set is text on both sides.
  if (logged_type(column.type) != column.type && is_text_type(logged.type)) return logged.charset.empty();
  if (!is_text_type(column.type) || column.charset.empty()) return true;
  return is_text_type(logged.type) && (logged.charset.empty() || logged.charset == column.charset);
}

// A column declared as utf8 is tracked as utf8mb3. The map may show that the server took it for utf8mb4.
void settle_utf8_alias(Column& column, const MappedColumn& logged, ServerVersion server) {
  if (column.charset != "utf8mb3" || !utf8_may_be_utf8mb4(server)) return;
  const Charset* charset = logged_charset(logged.collation, server);
  const bool is_sized = column.type == ColumnType::kChar || column.type == ColumnType::kVarChar;
  if (charset != nullptr ? charset->name() == "utf8mb4"
                         : is_sized && column.length > 0 && max_bytes(logged) == column.length * 4) {
    column.charset = "utf8mb4";
  }
}

// What differs between a tracked column and the logged one, or nothing.
std::string_view difference(const Column& column, const MappedColumn& logged, ServerVersion server) {
  using enum FieldType;
  if (logged_type(column.type) != logged_type(logged.type)) return "type";
  if (!logged.name.empty() && logged.name != column.name) return "name";
  if (!same_charset(column, column_of(logged, server))) return "character set";
  switch (logged.type) {
    case kTiny:
    case kShort:
    case kInt24:
    case kLong:
    case kLongLong:
      return logged.is_unsigned.value_or(column.is_unsigned) == column.is_unsigned ? "" : "signedness";
    case kDecimal:
    case kBit:
      return column.length == logged.length && column.scale == logged.scale ? "" : "precision";
    case kTime:
    case kDateTime:
    case kTimestamp:
      return column.scale == logged.scale ? "" : "precision";
    case kOldTime:
    case kOldDateTime:
    case kOldTimestamp:
      return column.scale == 0 || (server.is_mariadb() && column.scale <= 6) ? "" : "precision";
    case kString:
    case kVarChar: {
      const std::uint32_t bytes = declared_bytes(column, server);
      return bytes == 0 || bytes == max_bytes(logged) ? "" : "length";
    }
    default:
      return "";
  }
}

TableShape empty_shape(const TableMap& map) {
  return {.table = {.database = std::string(map.database), .name = std::string(map.table), .serial = next_serial()}};
}

void take_logged_key(TableShape& shape, const TableMap& map) {
  shape.table.primary_key.clear();
  for (const std::size_t logged : map.primary_key) {
    if (shape.columns[logged]) shape.table.primary_key.push_back(*shape.columns[logged]);
  }
}

// Takes from the map what the definition could not know, and says what is still unknown.
std::string complete_column(Column& column, const MappedColumn& logged, const TableMap& map, ServerVersion server) {
  const Charset* charset = logged_charset(logged.collation, server);
  if (map.named && has_labels(column.type) && charset != nullptr) column.labels = column_of(logged, server).labels;
  if (!is_text_type(column.type) || !column.charset.empty()) return {};
  if (charset == nullptr) {
    return fmt::format(
        "the character set of column {} is a default that is not known: its database's, or one that the server left "
        "out of a CREATE TABLE … SELECT under a sql_mode such as ANSI or ORACLE",
        column.name);
  }
  set_charset(column, *charset);
  return {};
}

// MariaDB's metadata shows neither its own types nor which columns it hides.
std::string doubt_about_mariadb_table(const TableMap& map, const Table& table) {
  const auto could_be_period = [](const MappedColumn& column) {
    return column.type == FieldType::kTimestamp && column.scale == 6 && !column.nullable;
  };
  // Each unique key of a versioned table holds the row's end, though not always as its last part.
  const auto could_be_row_end = [&](std::size_t index) { return could_be_period(map.columns[index]); };
  if (std::ranges::count_if(map.columns, could_be_period) >= 2 &&
      (map.primary_key.empty() || std::ranges::any_of(map.primary_key, could_be_row_end))) {
    return "the binlog does not tell whether it is system-versioned";
  }
  if (map.columns.front().name == "next_not_cached_value") return "the binlog does not tell whether it is a sequence";
  if (map.columns.back().name.starts_with("DB_ROW_HASH_")) {
    return "the binlog does not tell whether its last column is the hidden one of a unique key";
  }
  for (std::size_t i = 0; i < map.columns.size(); ++i) {
    const Column& column = table.columns[i];
    const FieldType type = map.columns[i].type;
    if (column.type == ColumnType::kBinary && (column.length == 4 || column.length == 16)) {
      return fmt::format("the binlog does not tell whether column {} is BINARY, UUID, INET4 or INET6", column.name);
    }
    if (type == FieldType::kOldTime || type == FieldType::kOldDateTime || type == FieldType::kOldTimestamp) {
      return fmt::format("the binlog does not tell the precision of column {}", column.name);
    }
  }
  return {};
}

}  // namespace

TableShape shape_from_definition(const TableMap& map, const TableDefinition& definition, ServerVersion server) {
  TableShape shape = empty_shape(map);
  shape.is_sequence = definition.kind == TableDefinition::Kind::kSequence;
  if (shape.is_sequence) return shape;

  TableDefinition::RowLayout layout = definition.row_layout();
  const std::size_t known = layout.logged.size();
  // MariaDB's hidden hashes are BIGINTs.
  const auto may_be_hidden = [&](const MappedColumn& column) {
    return !server.is_mariadb() || column.type == FieldType::kLongLong;
  };
  if (map.columns.size() < known || map.columns.size() > known + layout.max_hidden_tail ||
      !std::ranges::all_of(std::span(map.columns).subspan(known), may_be_hidden)) {
    shape.problem =
        fmt::format("it has {} columns in the binlog but {} in the known definition", map.columns.size(), known);
    return shape;
  }
  shape.table.columns = definition.columns;
  shape.table.primary_key = definition.primary_key();
  shape.columns = std::move(layout.logged);
  shape.columns.resize(map.columns.size());
  shape.row_end = layout.row_end;
  if (map.named) take_logged_key(shape, map);
  if (!map.named) shape.doubtful_labels = definition.doubtful_labels;

  for (std::size_t i = 0; i < known && shape.problem.empty(); ++i) {
    if (!shape.columns[i]) continue;
    Column& column = shape.table.columns[*shape.columns[i]];
    settle_utf8_alias(column, map.columns[i], server);
    const std::string_view differs = difference(column, map.columns[i], server);
    shape.problem = differs.empty()
                        ? complete_column(column, map.columns[i], map, server)
                        : fmt::format("column {} ({}) has another {} in the binlog than in the known definition", i + 1,
                                      column.name, differs);
  }
  return shape;
}

TableShape shape_from_metadata(const TableMap& map, ServerVersion server) {
  TableShape shape = empty_shape(map);
  for (const MappedColumn& logged : map.columns) {
    // The columns of MySQL's functional indexes.
    if (!server.is_mariadb() && logged.name.starts_with("!hidden!")) {
      shape.columns.emplace_back();
      continue;
    }
    shape.columns.emplace_back(shape.table.columns.size());
    const Column& column = shape.table.columns.emplace_back(column_of(logged, server));
    if ((is_text_type(column.type) || has_labels(column.type)) && column.charset.empty()) {
      shape.problem = fmt::format("column {} has the unknown collation {}", column.name, logged.collation);
      shape.table.schema_known = false;
    }
  }
  if (shape.table.columns.empty()) fail(ErrorKind::kCorrupt, "the table map has hidden columns alone");
  take_logged_key(shape, map);
  if (shape.problem.empty() && server.is_mariadb()) shape.problem = doubt_about_mariadb_table(map, shape.table);
  return shape;
}

TableShape positional_shape(const TableMap& map, ServerVersion server) {
  TableShape shape = empty_shape(map);
  shape.table.schema_known = false;
  for (const MappedColumn& logged : map.columns) {
    shape.columns.emplace_back(shape.table.columns.size());
    shape.table.columns.push_back(column_of(logged, server));
    shape.table.columns.back().name = fmt::format("@{}", shape.table.columns.size());
  }
  return shape;
}

}  // namespace rowtap

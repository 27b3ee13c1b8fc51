#include "mysql/label_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/utf8.h"
#include "base/words.h"
#include "rowtap/error.h"
#include "schema/column_builder.h"

namespace rowtap {
namespace {

// How far MySQL, which has no other way, is searched for a row with the label.
constexpr int kRowsToSearch = 100'000;

// Yields one row with the label in UTF-8, or as bytes if the column is binary.
std::vector<Connection::Row> ask_for_label(Connection& connection, const ObjectName& name, const Column& column,
                                           std::size_t label) {
  const std::string table = quoted_name(name.database) + "." + quoted_name(name.table);
  const std::string field = quoted_name(column.name);
  const std::uint64_t value = column.type == ColumnType::kSet ? std::uint64_t{1} << (label % 64) : label + 1;
  const std::string_view text = column.charset == "binary" ? "CAST(v AS BINARY)" : "CONVERT(v USING utf8mb4)";
  if (connection.version().is_mariadb_from(100300)) {
    connection.query(fmt::format("BEGIN NOT ATOMIC DECLARE v TYPE OF {}.{}; SET v = {}; SET @label = {}; END", table,
                                 field, value, text));
    return connection.query("SELECT @label");
  }
  const std::string rows = fmt::format("(SELECT {} v FROM {} LIMIT {}) t", field, table, kRowsToSearch);
  if (column.type == ColumnType::kEnum || std::ranges::count(column.labels, "") > 0) {
    return connection.query(fmt::format("SELECT {} FROM {} WHERE v + 0 = {} LIMIT 1", text, rows, value));
  }
  // The members below the label tell its place in a row's list.
  return connection.query(fmt::format(
      "SELECT SUBSTRING_INDEX(SUBSTRING_INDEX({}, ',', BIT_COUNT(v & {}) + 1), ',', -1) FROM {} WHERE v & {} LIMIT 1",
      text, value - 1, rows, value));
}

}  // namespace

void doubt_question_marks(TableDefinition& table) {
  table.doubtful_labels.clear();
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    const std::vector<std::string>& labels = table.columns[column].labels;
    for (std::size_t label = 0; label < labels.size(); ++label) {
      if (labels[label].find('?') != std::string::npos) table.doubtful_labels.push_back({column, label});
    }
  }
}

void resolve_doubtful_labels(Connection& connection, const ObjectName& name, TableDefinition& table) {
  std::erase_if(table.doubtful_labels, [&](const DoubtfulLabel& doubtful) {
    Column& column = table.columns[doubtful.column];
    std::vector<Connection::Row> rows;
    try {
      rows = ask_for_label(connection, name, column, doubtful.label);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kConnection) throw;
    }
    if (rows.empty()) return false;
    const std::optional<std::string>& label = rows.front().at(0);
    if (!label || label->empty() || !is_utf8(*label)) return false;
    column.labels[doubtful.label] = *label;
    redeclare_labels(column);
    return true;
  });
}

}  // namespace rowtap

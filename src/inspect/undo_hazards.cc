#include "inspect/undo_hazards.h"

#include <fmt/core.h>

#include <algorithm>

#include "mysql/catalog_reader.h"
#include "mysql/check/tables.h"

namespace rowtap {
namespace {

// The rows of a query whose first two columns name one of `tables`.
std::vector<std::vector<std::string>> rows_about(Connection& connection, const std::set<ObjectName>& tables,
                                                 std::string_view sql) {
  std::vector<std::vector<std::string>> rows;
  connection.for_each_row(sql, [&](Connection::Cells cells) {
    std::vector<std::string> row;
    for (const auto& cell : cells) row.emplace_back(cell.value_or(""));
    if (tables.contains({row.at(0), row.at(1)})) rows.push_back(std::move(row));
  });
  return rows;
}

std::vector<std::string> tables_with_detail(Connection& connection, const std::set<ObjectName>& tables,
                                            std::string_view sql) {
  std::vector<std::string> names;
  for (const auto& row : rows_about(connection, tables, sql)) {
    names.push_back(fmt::format("{}.{} ({})", row[0], row[1], row.at(2)));
  }
  return names;
}

std::vector<std::string> cascades_from(Connection& connection, const std::set<ObjectName>& tables) {
  std::vector<std::string> names;
  for (const auto& row : rows_about(
           connection, tables,
           "SELECT DISTINCT referenced_table_schema, referenced_table_name, table_schema, table_name, constraint_name "
           "FROM information_schema.key_column_usage WHERE referenced_table_name IS NOT NULL")) {
    const ListedTable child{row.at(2), row.at(3)};
    if (has_cascade(connection, child, row.at(4))) {
      names.push_back(fmt::format("from {}.{} into {}", row[0], row[1], child.to_string()));
    }
  }
  return names;
}

}  // namespace

std::vector<std::string> undo_hazards(Connection& connection, const std::set<ObjectName>& tables) {
  std::vector<std::string> warnings;
  const auto add = [&](std::string_view opening, const std::vector<std::string>& names, std::string_view ending) {
    if (!names.empty()) warnings.push_back(fmt::format("{} {}; {}", opening, first_few(names), ending));
  };
  add("triggers will fire on",
      tables_with_detail(
          connection, tables,
          "SELECT event_object_schema, event_object_table, trigger_name FROM information_schema.triggers"),
      "they may alter the restored rows and change others, so consider dropping them for the undo");
  add("foreign keys cascade", cascades_from(connection, tables),
      "rows that a cascade changed may not be in the log and then are not restored, and the undo's own statements "
      "will cascade unchecked");
  add("there are no transactions on",
      tables_with_detail(connection, tables,
                         "SELECT table_schema, table_name, engine FROM information_schema.tables WHERE engine IN "
                         "(SELECT engine FROM information_schema.engines WHERE transactions <> 'YES')"),
      "a conflict stops the script, but what it has changed there by then stays");
  return warnings;
}

std::string difference_from_server(Connection& connection, const Table& logged, bool lower_case_table_names) {
  const TableEntry entry = read_table(connection, {logged.database, logged.name}, lower_case_table_names);
  if (!entry.definition) return "the server does not show it now";
  const auto differs = [](const auto& then, const auto& now) { return !then.empty() && then != now; };
  for (const Column& column : logged.columns) {
    const auto index = entry.definition->column_index(column.name);
    if (!index) return fmt::format("on the server it has no column {} now", column.name);
    const Column& present = entry.definition->columns[*index];
    if (differs(column.declared_type, present.declared_type) || differs(column.labels, present.labels) ||
        differs(column.charset, present.charset) || column.scale != present.scale) {
      return fmt::format("on the server its column {} has another type now", column.name);
    }
  }
  return entry.definition->columns.size() > logged.columns.size() ? "on the server it has more columns now" : "";
}

bool may_generate_from_zone(const Table& table) {
  // The bounds of a system-versioned row are generated TIMESTAMPs.
  const auto has = [&table](bool is_generated, bool is_timestamp) {
    return std::ranges::any_of(table.columns, [&](const Column& column) {
      return column.generated == is_generated && (column.type == ColumnType::kTimestamp) == is_timestamp;
    });
  };
  return has(true, false) && has(false, true);
}

bool sees_all_triggers(Connection& connection) {
  return std::ranges::any_of(connection.query("SHOW GRANTS"), [](const Connection::Row& row) {
    const std::string grant = row.at(0).value_or("");
    const std::size_t scope = grant.find(" ON *.* TO ");
    return scope != std::string::npos && (grant.find(" TRIGGER") < scope || grant.starts_with("GRANT ALL PRIVILEGES"));
  });
}

}  // namespace rowtap

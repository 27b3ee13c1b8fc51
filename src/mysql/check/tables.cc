#include "mysql/check/tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/words.h"
#include "rowtap/error.h"

namespace rowtap {
namespace {

// A report has to fit one screen.
constexpr std::size_t kNamesShown = 3;

// Runs a query whose rows start with a database and a table.
std::set<ListedTable> query_tables(Connection& connection, std::string_view sql) {
  std::set<ListedTable> tables;
  for (const Connection::Row& row : connection.query(sql)) {
    tables.insert({row.at(0).value_or(""), row.at(1).value_or("")});
  }
  return tables;
}

// Takes the columns that already act as a key, if there are any; else adds one that existing statements don't notice.
std::string add_key_statement(Connection& connection, const ListedTable& table) {
  std::string unique;
  std::string counter;
  for (const Connection::Row& column : connection.query("SHOW COLUMNS FROM " + table.quoted())) {
    const std::string name = quoted_name(column.at(0).value_or(""));
    // Without a primary key, PRI marks the first unique key that has no NULL.
    if (column.at(3) == "PRI") unique += (unique.empty() ? "" : ", ") + name;
    if (column.at(5).value_or("").find("auto_increment") != std::string::npos) counter = name;
  }
  if (!unique.empty() || !counter.empty()) {
    return fmt::format("ALTER TABLE {} ADD PRIMARY KEY ({})", table.quoted(), unique.empty() ? counter : unique);
  }
  const bool invisible = connection.version().is_mysql_from(80023) || connection.version().is_mariadb_from(100303);
  return fmt::format("ALTER TABLE {} ADD rowtap_id BIGINT AUTO_INCREMENT{} PRIMARY KEY", table.quoted(),
                     invisible ? " INVISIBLE" : "");
}

struct Cascade {
  std::string name;        // Quoted.
  std::string definition;  // From CONSTRAINT on, without its actions.
};

// REFERENTIAL_CONSTRAINTS would be simpler, but MariaDB hides its rows from an account that has only SELECT.
std::vector<Cascade> cascades_in(std::string_view create_table) {
  constexpr std::string_view kStart = "CONSTRAINT ";
  std::vector<Cascade> cascades;
  for (const std::string_view raw : split_at('\n', create_table)) {
    const std::string_view line = without_blanks(raw);
    const std::size_t name_end = line.find(" FOREIGN KEY (`");
    const std::size_t end = line.rfind(')');
    if (!line.starts_with(kStart) || name_end == std::string_view::npos || end == std::string_view::npos) continue;
    if (line.find("CASCADE", end) == std::string_view::npos && line.find(" SET ", end) == std::string_view::npos)
      continue;
    cascades.push_back(
        {std::string(line.substr(kStart.size(), name_end - kStart.size())), std::string(line.substr(0, end + 1))});
  }
  return cascades;
}

// A table that the account can't read has its own finding, and one that was just dropped needs none.
template <typename Look>
void unless_unreadable(const Look& look) {
  try {
    look();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kAccess && error.kind() != ErrorKind::kServer) throw;
  }
}

std::vector<Cascade> cascades_of(Connection& connection, const ListedTable& table) {
  std::vector<Cascade> cascades;
  unless_unreadable([&] {
    cascades = cascades_in(connection.query("SHOW CREATE TABLE " + table.quoted()).at(0).at(1).value_or(""));
  });
  return cascades;
}

}  // namespace

std::string ListedTable::quoted() const { return quoted_name(database) + '.' + quoted_name(name); }

std::set<ListedTable> list_tables(Connection& connection, const TableFilter& filter) {
  std::set<ListedTable> tables = query_tables(connection,
                                              "SELECT table_schema, table_name FROM information_schema.tables "
                                              "WHERE table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')");
  std::erase_if(tables, [&](const ListedTable& table) { return !filter.wants_table(table.database, table.name); });
  return tables;
}

std::string first_few(const std::vector<std::string>& names) {
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), kNamesShown); ++i) text += (i == 0 ? "" : ", ") + names[i];
  return names.size() > kNamesShown ? fmt::format("{} and {} more", text, names.size() - kNamesShown) : text;
}

Finding check_primary_keys(Connection& connection, const std::set<ListedTable>& tables) {
  const std::set<ListedTable> keyed = query_tables(
      connection, "SELECT table_schema, table_name FROM information_schema.statistics WHERE index_name = 'PRIMARY'");
  // Their key has to hold the partitioning columns, which is for their owner to choose.
  const std::set<ListedTable> partitioned = query_tables(
      connection,
      "SELECT table_schema, table_name FROM information_schema.tables WHERE create_options LIKE '%partitioned%'");
  Finding finding{Verdict::kWarning, "primary_keys"};
  std::vector<std::string> names;
  for (const ListedTable& table : tables) {
    if (keyed.contains(table)) continue;
    names.push_back(table.to_string());
    if (names.size() > kNamesShown || partitioned.contains(table)) continue;
    unless_unreadable([&] { finding.statements.push_back(add_key_statement(connection, table)); });
  }
  if (names.empty()) return {Verdict::kOk, finding.topic, "no table lacks one"};
  finding.message = "changes will have no key in " + first_few(names);
  return finding;
}

bool has_cascade(Connection& connection, const ListedTable& child, std::string_view constraint) {
  return std::ranges::count(cascades_of(connection, child), quoted_name(constraint), &Cascade::name) > 0;
}

Finding check_foreign_keys(Connection& connection, const Variables& variables, const std::set<ListedTable>& tables) {
  Finding finding{Verdict::kWarning, "foreign_keys"};
  // From MySQL 9.6 on the server, not InnoDB, carries out cascades, and so it can log them.
  if (variables.text("innodb_native_foreign_keys") == "OFF") {
    return {Verdict::kOk, finding.topic, "this server logs the rows that cascades change"};
  }
  std::vector<std::string> names;
  for (const ListedTable& table :
       query_tables(connection,
                    "SELECT table_schema, table_name FROM information_schema.key_column_usage "
                    "WHERE referenced_table_name IS NOT NULL")) {
    if (!tables.contains(table)) continue;
    const std::vector<Cascade> cascades = cascades_of(connection, table);
    if (cascades.empty()) continue;
    names.push_back(table.to_string());
    if (names.size() > kNamesShown) continue;
    for (const Cascade& cascade : cascades) {
      finding.statements.push_back(fmt::format("ALTER TABLE {} DROP FOREIGN KEY {}", table.quoted(), cascade.name));
      finding.statements.push_back(fmt::format("ALTER TABLE {} ADD {}", table.quoted(), cascade.definition));
    }
  }
  if (names.empty()) return {Verdict::kOk, finding.topic, "none cascades"};
  finding.message =
      fmt::format("cascades into {} are never logged; let the application make those changes first", first_few(names));
  return finding;
}

}  // namespace rowtap

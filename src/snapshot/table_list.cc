#include "snapshot/table_list.h"

#include <algorithm>
#include <charconv>

#include "base/fail.h"
#include "base/words.h"
#include "charset/name_case.h"
#include "mysql/literal.h"
#include "snapshot/table_plan.h"

namespace rowtap {
namespace {

void list_database(Connection& connection, const std::string& database, const TableScope& scope,
                   std::vector<TableToCopy>& tables) {
  const std::string sql =
      "SELECT TABLE_SCHEMA, TABLE_NAME, TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_TYPE IN ('BASE TABLE', "
      "'SYSTEM VERSIONED') AND TABLE_SCHEMA = _utf8mb3 " +
      hex_literal(database);
  for (const Connection::Row& row : connection.query(sql)) {
    TableToCopy table{{row.at(0).value_or(""), row.at(1).value_or("")}};
    // Older servers compare names without regard to case.
    if (table.name.database != database || !scope.wants(table.name)) continue;
    const std::string rows = row.at(2).value_or("");
    std::from_chars(rows.data(), rows.data() + rows.size(), table.estimated_rows);
    tables.push_back(std::move(table));
  }
}

[[noreturn]] void fail_without_grant(Connection& connection, const ObjectName& name) {
  const std::string object = name.table.empty() ? quoted_name(name.database) + ".*" : quoted_table(name);
  fail(ErrorKind::kAccess, "{}: can't copy {}: the account may not SELECT all of it; run GRANT SELECT ON {} TO {}{}",
       connection.endpoint().to_string(), table_text({name.database, name.table.empty() ? "*" : name.table}),
       printable(object), connection.account(), name.table.empty() ? ", or name each table" : "");
}

}  // namespace

std::string folded_name(std::string_view name, bool ignores_case) {
  return ignores_case ? lower_name(name) : std::string(name);
}

TableFilter filter_of(const TablePatterns& patterns, bool ignores_case) {
  const TableFilter filter(patterns.include, patterns.exclude);
  return ignores_case ? filter.ignoring_case() : filter;
}

TableScope::TableScope(const TableFilter& filter, const SnapshotRequest& request, bool ignores_case)
    : filter_(ignores_case ? filter.ignoring_case() : filter),
      tables_(filter_of(request.tables, ignores_case)),
      is_narrowed_(request.tables != TablePatterns()) {
  if (request.except) except_ = filter_of(*request.except, ignores_case);
}

bool TableScope::wants(const ObjectName& name) const {
  const auto passes = [&](const TableFilter& filter) { return filter.wants_table(name.database, name.table); };
  return passes(filter_) && (!is_narrowed_ || passes(tables_)) && !(except_ && passes(*except_));
}

bool TableScope::wants_database(std::string_view database) const {
  return filter_.wants_database(database) && (!is_narrowed_ || tables_.wants_database(database));
}

std::vector<ObjectName> TableScope::spelled_out() const {
  std::vector<ObjectName> names;
  for (const TableFilter* filter : {&filter_, &tables_}) {
    for (const TableFilter::Name& spelled : filter->included_names()) {
      if (spelled.database.empty()) continue;
      const ObjectName name{spelled.database, spelled.table};
      const bool is_whole_database = name.table.empty() && !except_ && (filter == &tables_ || !is_narrowed_);
      if (name.table.empty() ? is_whole_database && wants_database(name.database) : wants(name)) names.push_back(name);
    }
  }
  return names;
}

bool TableScope::is_within(const ReadGrants& grants) const {
  const auto is_covered = [&](const TableFilter& filter) {
    const std::vector<TableFilter::Name> names = filter.included_names();
    return !names.empty() && std::ranges::all_of(names, [&](const TableFilter::Name& name) {
      return !name.database.empty() && grants.covers({name.database, name.table});
    });
  };
  return grants.covers_server() || is_covered(filter_) || is_covered(tables_);
}

std::vector<TableToCopy> list_tables(ReadingLink& link, const TableScope& scope, bool may_match_nothing,
                                     Warnings& warnings) {
  Connection& connection = link.connection();
  const ReadGrants grants(connection);
  std::vector<TableToCopy> tables;
  for (const Connection::Row& row : connection.query("SHOW DATABASES")) {
    const std::string database = row.at(0).value_or("");
    if (database != "information_schema" && scope.wants_database(database)) {
      list_database(connection, database, scope, tables);
    }
  }
  std::ranges::sort(tables, {}, &TableToCopy::name);
  for (const TableToCopy& table : tables) {
    if (!grants.covers(table.name)) fail_without_grant(connection, table.name);
  }

  const std::string server = connection.endpoint().to_string();
  const auto complain = [&](const std::string& problem) {
    if (!may_match_nothing) fail(ErrorKind::kUsage, "{}: {}; check the patterns", server, problem);
    if (warnings.is_new(problem)) warnings.warn(server + ": " + problem);
  };
  const bool folds = link.settings().lower_case_table_names;
  const std::vector<ObjectName> names = scope.spelled_out();
  for (const ObjectName& name : names) {
    const auto is_meant = [&](const TableToCopy& table) {
      return folded_name(table.name.database, folds) == name.database &&
             (name.table.empty() || folded_name(table.name.table, folds) == name.table);
    };
    const bool is_found = std::ranges::any_of(tables, is_meant);
    // Beside the tables that a database shows, there may be others that the account can't see.
    if ((!is_found || name.table.empty()) && !grants.covers(name)) fail_without_grant(connection, name);
    if (is_found) continue;
    complain(name.table.empty() ? fmt::format("no table to copy is in the database {}", printable(name.database))
                                : fmt::format("there is no table {} to copy", table_text(name)));
  }
  if (tables.empty() && names.empty()) complain("no table that the account can see matches the filter");
  if (!scope.is_within(grants) && warnings.is_new("hidden tables")) {
    warnings.warn(server +
                  ": the filter may match tables that the account can't see, and those are not copied; name "
                  "the tables, or run " +
                  connection.grant_statement("SELECT"));
  }
  return tables;
}

std::vector<TableToCopy> list_tables_again(ReadingLink& link, const TableScope& scope) {
  Warnings unheard;
  return list_tables(link, scope, true, unheard);
}

}  // namespace rowtap

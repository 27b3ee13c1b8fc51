#pragma once

#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "mysql/check/variables.h"
#include "mysql/connection.h"
#include "rowtap/check.h"

namespace rowtap {

struct ListedTable {
  std::string database;
  std::string name;

  [[nodiscard]] std::string to_string() const { return database + '.' + name; }
  [[nodiscard]] std::string quoted() const;

  bool operator<(const ListedTable& other) const {
    return std::tie(database, name) < std::tie(other.database, other.name);
  }
};

// The tables that the filter wants and the account can see.
std::set<ListedTable> list_tables(Connection& connection, const TableFilter& filter);

// The first few, and how many more there are.
std::string first_few(const std::vector<std::string>& names);

// Whether that foreign key changes `child`'s rows when their parent changes.
bool has_cascade(Connection& connection, const ListedTable& child, std::string_view constraint);

Finding check_primary_keys(Connection& connection, const std::set<ListedTable>& tables);
Finding check_foreign_keys(Connection& connection, const Variables& variables, const std::set<ListedTable>& tables);

}  // namespace rowtap

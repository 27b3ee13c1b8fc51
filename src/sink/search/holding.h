#pragma once

#include <string>
#include <vector>

namespace rowtap::search {

// What stands behind the name of an index or an alias.
struct IndexIdentity {
  bool operator==(const IndexIdentity&) const = default;

  std::string name;
  std::string uuid;
};

// The documents of one table in one index: all whose id begins with the prefix.
struct Holding {
  [[nodiscard]] bool overlaps(const Holding& other) const {
    return (index == other.index || identity.name == other.identity.name) &&
           (id_prefix.starts_with(other.id_prefix) || other.id_prefix.starts_with(id_prefix));
  }
  [[nodiscard]] std::string table_name() const { return database + '.' + table; }

  std::string database;
  std::string table;
  // Tells which rule it is from.
  std::string index_template;
  std::string index;
  std::string id_prefix;
  // Empty until the pipe writes a row.
  std::string id_columns;
  IndexIdentity identity;
};

using Holdings = std::vector<Holding>;

}  // namespace rowtap::search

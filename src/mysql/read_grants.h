#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "mysql/connection.h"
#include "schema/table_definition.h"

namespace rowtap {

// Where the account has SELECT on whole tables. information_schema leaves out the rest without a word.
class ReadGrants {
 public:
  explicit ReadGrants(Connection& connection);

  [[nodiscard]] bool covers_server() const noexcept { return everywhere_ && revoked_.empty(); }
  // A table, or every table that a database has or will have.
  [[nodiscard]] bool covers(const ObjectName& name) const;

 private:
  struct DatabaseGrant {
    std::string pattern;
    bool selects;
  };

  void add(std::string_view statement, const ServerVersion& server);

  bool everywhere_ = false;
  // MySQL's partial revokes.
  std::set<std::string> revoked_;
  std::vector<DatabaseGrant> databases_;
  std::set<ObjectName> tables_;
};

}  // namespace rowtap

#include "mysql/read_grants.h"

#include <algorithm>

#include "rowtap/error.h"
#include "schema/token_cursor.h"

namespace rowtap {
namespace {

// As LIKE, with _ for one byte.
bool matches(std::string_view pattern, std::string_view name) {
  std::size_t at = 0;
  std::size_t retry_pattern = std::string_view::npos;
  std::size_t retry_name = 0;
  for (std::size_t index = 0; index < name.size();) {
    const std::size_t escape = at + 1 < pattern.size() && pattern[at] == '\\' ? 1 : 0;
    if (at < pattern.size() && pattern[at] == '%') {
      retry_pattern = ++at;
      retry_name = index;
    } else if (at < pattern.size() && (pattern[at] == '_' || pattern[at + escape] == name[index])) {
      at += 1 + escape;
      ++index;
    } else if (retry_pattern != std::string_view::npos) {
      at = retry_pattern;
      index = ++retry_name;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('%', at) == std::string_view::npos;
}

}  // namespace

// Unlike the privilege tables of information_schema, SHOW GRANTS includes the active roles.
ReadGrants::ReadGrants(Connection& connection) {
  std::vector<Connection::Row> rows;
  try {
    rows = connection.query("SHOW GRANTS");
  } catch (const Error& error) {
    if (std::string_view(error.what()).find("skip-grant-tables") == std::string_view::npos) throw;
    everywhere_ = true;
  }
  for (const Connection::Row& row : rows) {
    try {
      add(row.at(0).value_or(""), connection.version());
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a line about roles, proxies or routines.
    }
  }
}

void ReadGrants::add(std::string_view statement, const ServerVersion& server) {
  const StatementContext context{.server = server};
  TokenCursor in(statement, context);
  const bool revokes = in.at("REVOKE");
  in.expect("GRANT|REVOKE");
  bool selects = false;
  for (; !in.accept("ON"); in.skip()) selects |= in.at("ALL|SELECT ,|SELECT ON");
  if (in.accept("* . *")) {
    everywhere_ |= selects && !revokes;
    return;
  }
  std::string database = in.name();
  in.expect(".");
  if (revokes) {
    if (selects) revoked_.insert(std::move(database));
  } else if (in.accept("*")) {
    databases_.push_back({std::move(database), selects});
  } else if (selects) {
    tables_.insert({std::move(database), in.name()});
  }
}

bool ReadGrants::covers(const ObjectName& name) const {
  if ((everywhere_ && !revoked_.contains(name.database)) || tables_.contains(name)) return true;
  // Of several patterns that match, the server heeds only one.
  bool covered = false;
  for (const DatabaseGrant& grant : databases_) {
    if (!matches(grant.pattern, name.database)) continue;
    const auto same_with_select = [&](const DatabaseGrant& other) {
      return other.selects && other.pattern == grant.pattern;
    };
    if (std::ranges::none_of(databases_, same_with_select)) return false;
    covered = true;
  }
  return covered;
}

}  // namespace rowtap

#pragma once

#include <set>
#include <string>
#include <vector>

#include "mysql/connection.h"
#include "schema/table_definition.h"

namespace rowtap {

// What the server will do besides the statements of an undo on these tables: triggers, cascades, and engines that
// can't roll back. One warning for each kind.
std::vector<std::string> undo_hazards(Connection& connection, const std::set<ObjectName>& tables);

// How the server's table differs from `logged`, as a sentence's end; empty if it doesn't. DDL may be missing from the
// log that was read.
std::string difference_from_server(Connection& connection, const Table& logged, bool lower_case_table_names);

// Whether a generated column could depend on the session's time zone. Its expression is not known.
bool may_generate_from_zone(const Table& table);

// Servers hide triggers from an account without this privilege.
bool sees_all_triggers(Connection& connection);

}  // namespace rowtap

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

// Servers hide triggers from an account without this privilege.
bool sees_all_triggers(Connection& connection);

}  // namespace rowtap

#pragma once

#include <vector>

#include "migrate/log_search.h"
#include "schema/table_definition.h"

namespace rowtap {

// Tables with rows behind `start` whose columns neither the log nor today's catalog tells, because of later DDL. Canal
// may know them from its own history of tables, which is not imported.
std::vector<ObjectName> tables_altered_since(const LogSearch& log, const Place& start);

}  // namespace rowtap

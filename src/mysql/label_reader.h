#pragma once

#include "mysql/connection.h"
#include "schema/table_definition.h"

namespace rowtap {

// Asks the server for the true text of the table's doubtful labels. Those that it won't tell stay doubtful.
void resolve_doubtful_labels(Connection& connection, const ObjectName& name, TableDefinition& table);

}  // namespace rowtap

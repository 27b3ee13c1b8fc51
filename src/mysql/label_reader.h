#pragma once

#include "mysql/connection.h"
#include "schema/table_definition.h"

namespace rowtap {

// For a table whose labels hold bytes that are not valid in their character set.
void doubt_question_marks(TableDefinition& table);

// Asks the server for the true text of the table's doubtful labels. Those that it won't tell stay doubtful.
void resolve_doubtful_labels(Connection& connection, const ObjectName& name, TableDefinition& table);

}  // namespace rowtap

#pragma once

#include <string>

#include "schema/column_builder.h"
#include "schema/schema_edit.h"

// These throw ErrorKind::kSchema if the changes don't fit the table. `database_charset` is empty if it is not known.
namespace rowtap {

TableDefinition create_table(const CreateTable& create, const std::string& database_charset,
                             const StatementContext& context);

TableDefinition copy_table(const TableDefinition& original, const StatementContext& context);

TableDefinition alter_table(const TableDefinition& before, const TableChanges& changes,
                            const std::string& database_charset, const StatementContext& context);

void append_column(TableDefinition& table, TrackedColumn tracked);

}  // namespace rowtap

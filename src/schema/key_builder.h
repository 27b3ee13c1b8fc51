#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "schema/schema_edit.h"

namespace rowtap {

// For each column before an ALTER, its index afterwards; nothing if it was dropped.
using ColumnMoves = std::vector<std::optional<std::size_t>>;

// Fills in the keys and constraints of `after`, whose columns are in place, and makes those of the primary key
// NOT NULL. Throws ErrorKind::kSchema if the changes don't fit.
void alter_keys(const TableDefinition& before, const TableChanges& changes, const ColumnMoves& moves,
                ServerVersion server, TableDefinition& after);

}  // namespace rowtap

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "binlog/table_map.h"
#include "rowtap/table.h"
#include "schema/table_definition.h"

namespace rowtap {

// What the cells of a logged row mean: a table map joined with what else is known of its table.
struct TableShape {
  Table table;
  // For each logged column its index in table.columns, or nothing for a hidden one.
  std::vector<std::optional<std::size_t>> columns;
  // The logged column that tells a system-versioned table's history rows from current ones.
  std::optional<std::size_t> row_end;
  bool is_sequence = false;
  std::vector<DoubtfulLabel> doubtful_labels;
  // Why the rows may not be exact, as the end of a sentence; empty if they are.
  std::string problem;
};

// From the tracked definition, which is checked against the map. With a problem, the rest of the result is void.
TableShape shape_from_definition(const TableMap& map, const TableDefinition& definition, ServerVersion server);
// From full row metadata. With a problem, the result is the rows as they are logged.
TableShape shape_from_metadata(const TableMap& map, ServerVersion server);
// Columns @1, @2, …
TableShape positional_shape(const TableMap& map, ServerVersion server);

}  // namespace rowtap

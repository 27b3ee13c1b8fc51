#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rowtap/table.h"

namespace rowtap {

// UTF-8. An empty `table` names the database itself.
struct ObjectName {
  std::string database;
  std::string table;

  auto operator<=>(const ObjectName&) const = default;
};

// All that is tracked of one table.
struct TableDefinition {
  enum class Kind : std::uint8_t { kTable, kView, kSequence };

  Kind kind = Kind::kTable;
  // Those that information_schema.COLUMNS lists.
  std::vector<Column> columns;

  // Indexes into `columns`, as Table::primary_key.
  [[nodiscard]] std::vector<std::size_t> primary_key() const;

  // What a logged row holds besides `columns`.
  struct RowLayout {
    // For each logged column its index in `columns`, or nothing for a hidden one.
    std::vector<std::optional<std::size_t>> logged;
    // Up to this many more hidden columns may follow: those of functional indexes and of MariaDB's long unique keys.
    std::size_t max_hidden_tail = 0;
    // In a system-versioned table, the index in `logged` of the column that tells history rows from current ones.
    std::optional<std::size_t> row_end;
  };
  [[nodiscard]] RowLayout row_layout() const;
};

}  // namespace rowtap

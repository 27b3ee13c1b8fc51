#pragma once

#include <algorithm>

#include "base/utf8.h"
#include "schema/catalog.h"

// What must hold whatever the SQL was.
namespace rowtap {

inline bool is_sound(const TableDefinition& table) {
  const auto has_label = [&](const DoubtfulLabel& doubt) {
    return doubt.column < table.columns.size() && doubt.label < table.columns[doubt.column].labels.size();
  };
  const auto is_text = [](const Column& column) {
    return is_utf8(column.name) && is_utf8(column.declared_type) && is_utf8(column.default_literal.value_or("")) &&
           std::ranges::all_of(column.labels, is_utf8);
  };
  const auto has_columns = [&](const Key& key) {
    return !key.parts.empty() && std::ranges::all_of(key.parts, [&](const KeyPart& part) {
      return part.column.empty() || table.column_index(part.column);
    });
  };
  const auto is_not_null = [&](std::size_t index) { return !table.columns.at(index).nullable; };
  return table.traits.size() == table.columns.size() && table.row_layout().logged.size() >= table.columns.size() &&
         std::ranges::all_of(table.doubtful_labels, has_label) && std::ranges::all_of(table.columns, is_text) &&
         std::ranges::all_of(table.keys, has_columns) && std::ranges::all_of(table.primary_key(), is_not_null);
}

inline bool is_sound(const Statement& statement) {
  const bool needs_subject = statement.kind == StatementKind::kDdl || statement.kind == StatementKind::kTruncate;
  return is_utf8(statement.sql) && !(needs_subject && statement.subjects.empty());
}

// Also that no definition changed beyond what the statement admits to touching. Names must not be folded.
inline bool is_sound_step(const Catalog& before, const Statement& statement, const Catalog& after) {
  bool sound = is_sound(statement);
  after.for_each_table([&](const TableEntry& entry) { sound &= !entry.definition || is_sound(*entry.definition); });
  before.for_each_table([&](const TableEntry& entry) {
    const bool touched = std::ranges::count(statement.touches, entry.name) > 0 ||
                         std::ranges::count(statement.emptied_databases, entry.name.database) > 0;
    sound &= touched || !entry.definition || after.find(entry.name) == entry.definition;
  });
  return sound;
}

}  // namespace rowtap

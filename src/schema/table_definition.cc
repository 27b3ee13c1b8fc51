#include "schema/table_definition.h"

#include <algorithm>

#include "base/utf8.h"
#include "charset/name_case.h"
#include "schema/ascii.h"
#include "schema/column_builder.h"

namespace rowtap {
namespace {

bool can_stand_for_primary_key(const TableDefinition& table, const Key& key) {
  if (key.kind != Key::Kind::kUnique || key.long_hash) return false;
  return std::ranges::all_of(key.parts, [&](const KeyPart& part) {
    const auto index = table.column_index(part.column);
    if (!index) return false;
    const Column& column = table.columns[*index];
    if (column.nullable || table.traits[*index].is_virtual) return false;
    if (column.type == ColumnType::kGeometry) return table.flavor == Flavor::kMySql && column.declared_type == "point";
    if (part.prefix == 0) return !is_text_or_blob(column.type);
    // A prefix can cover all of a TINYBLOB.
    return is_text_or_blob(column.type) && part.prefix * max_char_bytes(column, table.flavor) == column.length;
  });
}

}  // namespace

bool same_name(std::string_view left, std::string_view right) {
  if (equal_ignoring_case(left, right)) return true;
  return !(is_ascii(left) && is_ascii(right)) && lower_name(left) == lower_name(right);
}

std::optional<std::size_t> TableDefinition::column_index(std::string_view name) const {
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (same_name(columns[index].name, name)) return index;
  }
  return std::nullopt;
}

const Key* TableDefinition::identifying_key() const {
  auto key = std::ranges::find(keys, Key::Kind::kPrimary, &Key::kind);
  if (key == keys.end()) {
    key = std::ranges::find_if(keys, [this](const Key& other) { return can_stand_for_primary_key(*this, other); });
    // MariaDB looks no further than the first key.
    if (flavor == Flavor::kMariaDb && key != keys.begin()) return nullptr;
  }
  return key == keys.end() ? nullptr : &*key;
}

std::vector<std::size_t> TableDefinition::primary_key() const {
  std::vector<std::size_t> indexes;
  const Key* const key = identifying_key();
  if (key == nullptr) return indexes;
  for (const KeyPart& part : key->parts) {
    if (const auto index = column_index(part.column)) indexes.push_back(*index);
  }
  return indexes;
}

TableDefinition::RowLayout TableDefinition::row_layout() const {
  RowLayout layout;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    layout.logged.emplace_back(index);
    if (system_versioned && traits[index].versioning == ColumnTraits::Versioning::kRowEnd) layout.row_end = index;
  }
  if (system_versioned && !layout.row_end) {
    // The hidden row_start and row_end stay behind the declared columns through every ALTER.
    layout.logged.resize(columns.size() + 2);
    layout.row_end = columns.size() + 1;
  }
  for (const Key& key : keys) {
    // Which unique keys MariaDB hashes depends on the engine and the page size, so each one may have a column.
    if (flavor == Flavor::kMariaDb && key.kind == Key::Kind::kUnique) ++layout.max_hidden_tail;
    for (const KeyPart& part : key.parts) {
      if (part.column.empty()) ++layout.max_hidden_tail;
    }
  }
  return layout;
}

}  // namespace rowtap

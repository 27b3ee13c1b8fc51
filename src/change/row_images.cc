#include "change/row_images.h"

#include <algorithm>

namespace rowtap {

bool changes_primary_key(const Change& change) noexcept {
  if (change.operation != Operation::kUpdate) return false;
  return std::ranges::any_of(change.table->primary_key, [&](std::size_t column) {
    return !change.after[column].is_absent() && !is_same_value(change.before[column], change.after[column]);
  });
}

Row after_with_key(const Change& change, std::vector<Value>& scratch) {
  const std::vector<std::size_t>& key = change.table->primary_key;
  const auto is_absent = [&](std::size_t column) { return change.after[column].is_absent(); };
  if (change.before.empty() || change.after.empty() || std::ranges::none_of(key, is_absent)) return change.after;
  scratch.assign(change.after.begin(), change.after.end());
  for (const std::size_t column : key) {
    if (is_absent(column)) scratch[column] = change.before[column];
  }
  return scratch;
}

Row filled_from(Row before, Row row, std::vector<Value>& scratch) {
  if (before.empty() || std::ranges::none_of(row, &Value::is_absent)) return row;
  scratch.assign(row.begin(), row.end());
  for (std::size_t i = 0; i < scratch.size(); ++i) {
    if (scratch[i].is_absent()) scratch[i] = before[i];
  }
  return scratch;
}

Row replaced_values(const Change& change, std::vector<Value>& scratch) {
  scratch.resize(change.before.size());
  for (std::size_t i = 0; i < scratch.size(); ++i) {
    const bool stays = change.after[i].is_absent() || is_same_value(change.before[i], change.after[i]);
    scratch[i] = stays ? Value() : change.before[i];
  }
  return scratch;
}

}  // namespace rowtap

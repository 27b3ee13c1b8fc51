#include "pipe/transform_settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/words.h"
#include "charset/name_case.h"

namespace rowtap {
namespace {

using Action = ColumnSetting::Action;

bool withholds(const ColumnSetting& setting) {
  return setting.action != Action::kKeep && setting.action != Action::kRename;
}

bool is_same(const TableAlias& one, const TableAlias& other) {
  return one.database == other.database && one.table == other.table && one.on_loss == other.on_loss &&
         one.shard_column == other.shard_column;
}

}  // namespace

bool TableBlock::has_keep_list() const {
  return std::ranges::count(columns, Action::kKeep, &ColumnSetting::action) > 0;
}

bool TableBlock::hides() const { return has_keep_list() || std::ranges::any_of(columns, withholds); }

bool TableBlock::hides(std::string_view column) const {
  const std::string name = lower_name(column);
  bool shown = !has_keep_list();
  for (const ColumnSetting& setting : columns) {
    if (lower_name(setting.column) != name) continue;
    if (withholds(setting)) return true;
    shown = shown || setting.action == Action::kKeep;
  }
  return !shown;
}

TransformSettings TransformSettings::ignoring_case() const {
  TransformSettings folded = *this;
  folded.filter = filter.ignoring_case();
  for (TableBlock& block : folded.blocks) {
    block.match = block.match.ignoring_case();
    for (MatchPattern& pattern : block.patterns) pattern.filter = pattern.filter.ignoring_case();
    if (block.alias) block.alias->results = block.alias->results.ignoring_case();
  }
  return folded;
}

TableRules TransformSettings::rules_for(std::string_view database, std::string_view table) const {
  TableRules rules{.operations = operations, .database = std::string(database), .name = std::string(table)};
  for (const TableBlock& block : blocks) {
    if (!block.match.wants_table(database, table)) continue;
    rules.blocks.push_back(&block);
    rules.operations.intersect(block.operations);
    if (!block.alias) continue;
    if (rules.alias != nullptr && !is_same(*rules.alias, *block.alias)) {
      block.alias->origin.fail(fmt::format("{}.{} is already named otherwise ({}); narrow one `match`",
                                           printable(database), printable(table), rules.alias->origin.text));
    }
    rules.alias = &*block.alias;
    if (!rules.alias->database.empty()) rules.database = rules.alias->database;
    if (!rules.alias->table.empty()) rules.name = rules.alias->table;
  }
  return rules;
}

}  // namespace rowtap

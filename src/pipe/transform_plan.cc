#include "pipe/transform_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "base/words.h"
#include "change/column_lookup.h"
#include "change/serial.h"
#include "charset/name_case.h"
#include "pipe/transform_hash.h"

namespace rowtap {
namespace {

using Action = ColumnSetting::Action;

// What all blocks together say about one column.
struct Fate {
  const SettingOrigin* dropped_by = nullptr;
  const ColumnSetting* cover = nullptr;
  const ColumnSetting* rename = nullptr;
};

std::string describe(const Table& table, std::size_t column) {
  return printable(
      fmt::format("the column {} of {}.{}", quoted_name(table.columns[column].name), table.database, table.name));
}

void apply_block(const TableBlock& block, const Table& table, std::vector<Fate>& fates) {
  std::vector<bool> kept(fates.size());
  const SettingOrigin* keep_list = nullptr;
  for (const ColumnSetting& setting : block.columns) {
    if (setting.action == Action::kKeep) keep_list = &setting.origin;
    const auto index = column_index(table, setting.column);
    // Under its position's name, the column may well be there.
    if (!index && setting.optional && table.schema_known) continue;
    if (!index) {
      setting.origin.fail(lack_of_column(table, setting.column) +
                          "; correct the name, or list it in `optional` if the table need not have it");
    }
    Fate& fate = fates[*index];
    if (setting.action == Action::kKeep) {
      kept[*index] = true;
    } else if (setting.action == Action::kDrop) {
      fate.dropped_by = &setting.origin;
    } else {
      const ColumnSetting*& slot = setting.action == Action::kRename ? fate.rename : fate.cover;
      if (slot != nullptr && (slot->action != setting.action || slot->argument != setting.argument)) {
        setting.origin.fail(
            fmt::format("{} is already treated otherwise ({})", describe(table, *index), slot->origin.text));
      }
      slot = &setting;
    }
  }
  for (std::size_t i = 0; keep_list != nullptr && i < fates.size(); ++i) {
    if (!kept[i]) fates[i].dropped_by = keep_list;
  }
}

void check_key(const Table& table, const std::vector<Fate>& fates) {
  for (const std::size_t index : table.primary_key) {
    const Fate& fate = fates[index];
    const bool masked = fate.cover != nullptr && fate.cover->action == Action::kMask;
    if (!masked && fate.dropped_by == nullptr) continue;
    const SettingOrigin& origin = masked ? fate.cover->origin : *fate.dropped_by;
    origin.fail(describe(table, index) +
                " is part of its key, without which different rows would look like one; keep "
                "it, and name it in `hash` if it must be hidden");
  }
}

// Else a slip in the case of a name would show all that was to be hidden.
void check_case(const TransformSettings& settings, const TableRules& rules, const Table& table) {
  if (std::ranges::any_of(rules.blocks, [](const TableBlock* block) { return block->hides(); })) return;
  for (const TableBlock& block : settings.blocks) {
    if (block.hides() && block.match.ignoring_case().wants_table(table.database, table.name)) {
      block.origin.fail(printable(
          fmt::format("this misses {}.{} only by case, which counts on this server; correct it, or exclude that table",
                      table.database, table.name)));
    }
  }
}

Column text_column(std::string name, std::size_t length, bool nullable) {
  return {.name = std::move(name),
          .type = ColumnType::kVarChar,
          .declared_type = fmt::format("varchar({})", length),
          .length = static_cast<std::uint32_t>(length),
          .nullable = nullable,
          .charset = "utf8mb4"};
}

Column reshaped(const Column& column, const Fate& fate) {
  Column result = column;
  if (fate.cover != nullptr) {
    const bool masked = fate.cover->action == Action::kMask;
    result = text_column(column.name, masked ? fate.cover->argument.size() : KeyedHash::kDigits, column.nullable);
    result.generated = column.generated;
    result.invisible = column.invisible;
  }
  if (fate.rename != nullptr) result.name = fate.rename->argument;
  return result;
}

// The names of a result's columns, each with the setting that gave it, if one did.
class ColumnNames {
 public:
  explicit ColumnNames(const std::string& table) : table_(table) {}

  void add(const std::string& name, const SettingOrigin* origin) {
    const auto [entry, is_new] = origins_.try_emplace(lower_name(name), origin);
    const SettingOrigin* blamed = origin != nullptr ? origin : entry->second;
    if (is_new || blamed == nullptr) return;
    blamed->fail(
        printable(fmt::format("{} would have two columns named {}; rename or drop one", table_, quoted_name(name))));
  }

 private:
  const std::string& table_;
  std::unordered_map<std::string, const SettingOrigin*> origins_;
};

Table shape(TransformPlan& plan, const Table& table, const std::vector<Fate>& fates) {
  Table result{.database = plan.rules.database,
               .name = plan.rules.name,
               .schema_known = table.schema_known,
               .serial = next_serial()};
  ColumnNames names(plan.shard_name);
  std::vector<std::size_t> places(fates.size());
  for (std::size_t i = 0; i < fates.size(); ++i) {
    const Fate& fate = fates[i];
    plan.changes_rows = plan.changes_rows || fate.dropped_by != nullptr || fate.cover != nullptr;
    if (fate.dropped_by != nullptr) continue;
    places[i] = result.columns.size();
    result.columns.push_back(reshaped(table.columns[i], fate));
    names.add(result.columns.back().name, fate.rename != nullptr ? &fate.rename->origin : nullptr);
    plan.cells.push_back({i, fate.cover});
  }
  if (result.columns.empty())
    fates.front().dropped_by->fail(printable(plan.shard_name) + " would have no column left; exclude it instead");
  if (const TableAlias* alias = plan.rules.alias; alias != nullptr && !alias->shard_column.empty()) {
    constexpr std::size_t kLongestShardName = 64 + 1 + 64;
    if (!table.primary_key.empty()) result.primary_key.push_back(result.columns.size());
    result.columns.push_back(text_column(alias->shard_column, kLongestShardName, false));
    names.add(alias->shard_column, &alias->origin);
    plan.cells.emplace_back();
    plan.changes_rows = true;
  }
  for (const std::size_t index : table.primary_key) result.primary_key.push_back(places[index]);
  return result;
}

}  // namespace

TransformPlan::TransformPlan(const TransformSettings& settings, const Table& table)
    : rules(settings.rules_for(table.database, table.name)), shard_name(table.database + '.' + table.name) {
  check_case(settings, rules, table);
  std::vector<Fate> fates(table.columns.size());
  bool reshapes = rules.alias != nullptr;
  for (const TableBlock* block : rules.blocks) {
    apply_block(*block, table, fates);
    reshapes = reshapes || !block->columns.empty();
    if (!block->where) continue;
    conditions.push_back({block->where_origin.blame([&] { return block->where->bind(table); }), &block->where_origin});
  }
  check_key(table, fates);
  if (reshapes && !fates.empty()) result = shape(*this, table, fates);
}

}  // namespace rowtap

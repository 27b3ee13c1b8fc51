#include "sink/table_loss.h"

#include <algorithm>

#include "charset/name_case.h"
#include "pipe/sink.h"

namespace rowtap {

LossEffects read_loss_effects(Section& section, LossEffects effects) {
  for (std::size_t i = 0; i < effects.size(); ++i) {
    const std::optional<std::string> word = section.choice(kLossSettings[i], {"delete", "keep", "stop"});
    if (word == "delete") effects[i] = LossEffect::kDelete;
    if (word == "keep") effects[i] = LossEffect::kKeep;
    if (word == "stop") effects[i] = LossEffect::kStop;
  }
  return effects;
}

std::optional<TableLoss> loss_of(const Change& change) {
  if (change.operation == Operation::kTruncate) return TableLoss::kTruncate;
  if (change.drops) return TableLoss::kDrop;
  const bool stays = change.new_database == change.database && change.new_table_name == change.table_name;
  return change.new_table_name.empty() || stays ? std::nullopt : std::optional(TableLoss::kRename);
}

// They move the table itself to _NAME_del or _NAME_old.
bool is_cutover(const Change& change) {
  std::string_view name = change.new_table_name;
  if (!name.ends_with("_del") && !name.ends_with("_old")) return false;
  const std::string stem = '_' + std::string(change.table_name) + '_';
  while (name.starts_with("__") && !name.starts_with(stem)) name.remove_prefix(1);
  return name.starts_with(stem) && !change.last;
}

// Names that a transform has given lie outside the filter before and after.
bool leaves_filter(const Change& change, const TableFilter& filter) {
  return filter.wants_table(change.database, change.table_name) &&
         !filter.wants_table(change.new_database, change.new_table_name);
}

bool loses_partition(const Change& change) {
  if (change.operation == Operation::kTruncate || change.table_name.empty()) return false;
  std::string sql = lower_name(change.sql);
  std::ranges::replace_if(
      sql, [](char letter) { return letter == '\n' || letter == '\r' || letter == '\t'; }, ' ');
  sql.erase(std::unique(sql.begin(), sql.end(), [](char a, char b) { return a == ' ' && b == ' '; }), sql.end());
  const auto has = [&](std::string_view words) { return sql.find(words) != std::string::npos; };
  return has("drop partition") || has("truncate partition") || has("exchange partition");
}

void stop_at_loss(std::string reason) { throw Refusal{.reason = std::move(reason), .always_stops = true}; }

}  // namespace rowtap

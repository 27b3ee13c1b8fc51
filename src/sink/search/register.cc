#include "sink/search/register.h"

#include <algorithm>

#include "base/fail.h"
#include "base/words.h"
#include "charset/name_case.h"
#include "sink/search/indexes.h"
#include "sink/search/mappings.h"
#include "sink/search/names.h"

namespace rowtap::search {

Holding holding_of(const Rule& rule, std::string_view database, std::string_view table) {
  return {std::string(database), std::string(table), rule.index.text, fixed_index(rule, database, table),
          id_prefix(rule, database, table)};
}

HoldingRegister::HoldingRegister(const Settings& settings, const SinkContext& context, Client& client,
                                 CheckpointDocument& checkpoint, PipeState& state)
    : settings_(&settings), context_(&context), client_(&client), checkpoint_(&checkpoint), state_(&state) {}

bool HoldingRegister::is_same(std::string_view one, std::string_view other) const {
  return context_->ignores_case ? lower_name(one) == lower_name(other) : one == other;
}

// Without a table, of any in the database.
bool HoldingRegister::is_of(const Holding& holding, std::string_view database, std::string_view table) const {
  return is_same(holding.database, database) && (table.empty() || is_same(holding.table, table));
}

const Rule* HoldingRegister::rule_of(const Holding& holding) const {
  for (const Rule* rule : settings_->rules.for_table(holding.database, holding.table, context_->ignores_case)) {
    if (rule->index.text == holding.index_template ||
        fixed_index(*rule, holding.database, holding.table) == holding.index) {
      return rule;
    }
  }
  return nullptr;
}

std::set<std::string> HoldingRegister::watched_indexes(const std::set<std::string>* only) const {
  std::set<std::string> names;
  for (const Holding& holding : state_->holdings) {
    if ((only == nullptr || only->contains(holding.index)) && rule_of(holding) != nullptr) names.insert(holding.index);
  }
  return names;
}

bool HoldingRegister::review_indexes() {
  const std::set<std::string> watched = watched_indexes(nullptr);
  const auto found = find_indexes(*client_, watched);
  std::set<std::string> lost;
  bool has_changed = false;
  for (Holding& holding : state_->holdings) {
    const auto now = found.find(holding.index);
    if (!watched.contains(holding.index) || (now != found.end() && now->second == holding.identity)) continue;
    has_changed = true;
    if (now == found.end() || now->second.name == holding.identity.name) {
      lost.insert(holding.index);
    } else {
      holding.identity = now->second;
    }
  }
  for (const std::string& index : lost) {
    context_->on_warning(
        fmt::format("the index {} was deleted or replaced, so the checkpoint no longer holds", printable(index)));
    state_->position.reset();
  }
  std::erase_if(state_->holdings, [&](const Holding& holding) { return lost.contains(holding.index); });
  return has_changed;
}

void HoldingRegister::require_same_indexes(const std::set<std::string>* only) {
  const std::set<std::string> watched = watched_indexes(only);
  const auto found = find_indexes(*client_, watched);
  for (const Holding& holding : state_->holdings) {
    const auto now = found.find(holding.index);
    if (!watched.contains(holding.index) || (now != found.end() && now->second == holding.identity)) continue;
    fail(ErrorKind::kConnection, "{} is no longer the index that the pipe has written", printable(holding.index));
  }
}

void HoldingRegister::enter(const DocumentPlan& plan, const std::string& index) {
  if (index == checkpoint_->index()) {
    throw Refusal{fmt::format("{} is the checkpoint_index; give the table another `index`", printable(index))};
  }
  Holding entered = holding_of(plan.rule(), plan.database(), plan.table());
  entered.index = index;
  entered.id_columns = plan.id_columns();
  entered.identity = find_or_create_index(*client_, index, plan.rule().index_settings);
  require_own_ids(entered);
  extend_mapping(*client_, index, plan, context_->on_warning);

  Holding* known = nullptr;
  bool is_in_index = false;
  for (Holding& other : state_->holdings) {
    if (!is_of(other, entered.database, entered.table) || other.index != index) continue;
    if (other.id_prefix == entered.id_prefix) known = &other;
    is_in_index = true;
  }
  const bool keeps_its_ids = known != nullptr && (known->id_columns.empty() ||
                                                  lower_name(known->id_columns) == lower_name(entered.id_columns));
  if (is_in_index && !keeps_its_ids) {
    context_->on_warning(printable(fmt::format(
        "the ids of {} in the index {} are made in another way now, so documents under earlier ones may stay; rowtap "
        "pipe snapshot {} --clear removes them",
        entered.table_name(), index, context_->pipe)));
  }
  if (known != nullptr) {
    known->id_columns = entered.id_columns;
    return;
  }
  for (const auto& [key, other] : checkpoint_->foreign_holdings()) {
    if (!other.overlaps(entered)) continue;
    context_->on_warning(printable(fmt::format(
        "the pipe with the checkpoint {} has written {} to the index {} too, under ids that may be the same", key,
        other.table_name(), index)));
  }
  state_->holdings.push_back(std::move(entered));
}

void HoldingRegister::require_own_ids(const Holding& entered) const {
  for (const Holding& other : state_->holdings) {
    if (!other.overlaps(entered)) continue;
    if (!is_of(other, entered.database, entered.table)) {
      throw Refusal{
          .reason = printable(fmt::format(
              "its ids in the index {} could be those of {}. Give each table its own `index`, or an `id` that "
              "begins with its name, as {{db}}:{{table}}:{{pk}} does; then, or if that table is gone, run "
              "rowtap pipe snapshot {} --clear",
              entered.index, other.table_name(), context_->pipe)),
          .always_stops = true};
    }
    // A write under one name and a deletion under the other would meet in one document.
    if (other.index != entered.index && rule_of(other) != nullptr) {
      throw Refusal{.reason = printable(fmt::format("{} and {} are names of one index; write the table to only one",
                                                    entered.index, other.index)),
                    .always_stops = true};
    }
  }
}

// A repair or an earlier pipe may have written what this one has not.
Holdings HoldingRegister::unrecorded_holdings(const ForeseenTables::Names& tables) {
  Holdings holdings;
  for (const auto& [database, table] : tables) {
    for (const Rule* rule : settings_->rules.for_table(database, table, context_->ignores_case)) {
      Holding holding = holding_of(*rule, database, table);
      const auto is_recorded = [&](const Holding& other) {
        return other.index == holding.index && other.id_prefix == holding.id_prefix &&
               is_of(other, holding.database, holding.table);
      };
      if (!is_index_name(holding.index) || holding.index == checkpoint_->index() ||
          std::ranges::any_of(state_->holdings, is_recorded)) {
        continue;
      }
      const std::optional<IndexIdentity> identity = find_index(*client_, holding.index);
      if (!identity) continue;
      holding.identity = *identity;
      if (!is_claimed_by_others(holding, tables)) holdings.push_back(std::move(holding));
    }
  }
  return holdings;
}

bool HoldingRegister::is_claimed_by_others(const Holding& holding, const ForeseenTables::Names& lost) const {
  Holdings others = state_->holdings;
  for (const auto& name : settings_->foreseen->all()) {
    if (lost.contains(name)) continue;
    for (const Rule* rule : settings_->rules.for_table(name.first, name.second, context_->ignores_case)) {
      others.push_back(holding_of(*rule, name.first, name.second));
    }
  }
  return std::ranges::any_of(others, [&](const Holding& other) {
    return other.overlaps(holding) && !is_of(other, holding.database, holding.table);
  });
}

bool HoldingRegister::survives_rename(const Rule& rule, const Change& change) const {
  const auto is_unmoved = [&](const Template& text) {
    return (!text.uses(Template::Source::kDatabase) || change.new_database == change.database) &&
           (!text.uses(Template::Source::kTable) || change.new_table_name == change.table_name);
  };
  const auto rules = settings_->rules.for_table(change.new_database, change.new_table_name, context_->ignores_case);
  return std::ranges::count(rules, &rule) > 0 && is_unmoved(rule.index) && is_unmoved(rule.id) &&
         !leaves_filter(change, context_->filter);
}

// One that is in neither list keeps its documents, which are no longer the pipe's. `change` is null for a clearing.
void HoldingRegister::judge(const Holding& holding, TableLoss loss, const Change* change, Verdict& verdict) {
  const Rule* const rule = rule_of(holding);
  if (rule == nullptr) return;
  const LossEffect effect = rule->effect_of(loss);
  if (effect == LossEffect::kStop) {
    stop_at_loss(fmt::format(R"({} loses its rows, and {} has {} = "stop"; set it to "delete" or "keep")",
                             printable(holding.table_name()), rule->name, setting_for(loss)));
  }
  const bool may_stay = loss == TableLoss::kRename && effect != LossEffect::kDelete;
  if ((may_stay && is_cutover(*change)) ||
      (effect == LossEffect::kKeep && (loss == TableLoss::kTruncate || loss == TableLoss::kClear))) {
    verdict.staying.push_back(holding);
  } else if (may_stay && survives_rename(*rule, *change)) {
    Holding& renamed = verdict.staying.emplace_back(holding);
    renamed.database = change->new_database;
    renamed.table = change->new_table_name;
  } else if (effect != LossEffect::kKeep) {
    verdict.doomed.push_back(holding);
    if (loss == TableLoss::kTruncate) verdict.staying.push_back(holding);
  }
}

void HoldingRegister::require_own(const Verdict& verdict, TableLoss loss) {
  if (verdict.doomed.empty()) return;
  for (const auto& [key, other] : checkpoint_->foreign_holdings()) {
    for (const Holding& holding : verdict.doomed) {
      if (!holding.overlaps(other) || rule_of(holding)->effect_of(loss) == LossEffect::kDelete) continue;
      stop_at_loss(printable(fmt::format(
          "{} loses its rows, but its documents in {} can't be told from those of the pipe with the checkpoint {}/{}; "
          R"(delete that checkpoint if its pipe is gone, or set {} to "keep", or to "delete" to delete both)",
          holding.table_name(), holding.index, checkpoint_->index(), key, setting_for(loss))));
    }
  }
}

bool HoldingRegister::take_statement(const Change& change) {
  const std::string name = printable(fmt::format("{}.{}", change.database, change.table_name));
  if (loses_partition(change)) {
    context_->on_warning(fmt::format(
        "the server does not log the rows of the partition that {} has lost; rowtap verify --repair deletes their "
        "documents",
        name));
  }
  const std::optional<TableLoss> loss = loss_of(change);
  if (!loss) return false;

  ForeseenTables::Names lost;
  for (const auto& table : settings_->foreseen->all()) {
    if (is_of({table.first, table.second}, change.database, change.table_name)) lost.insert(table);
  }
  // The old name of a renamed table may lie outside the pipe's filter.
  if (loss != TableLoss::kRename && !change.table_name.empty()) lost.emplace(change.database, change.table_name);
  Holdings candidates = unrecorded_holdings(lost);
  candidates.insert(candidates.end(), state_->holdings.begin(), state_->holdings.end());

  Verdict verdict;
  bool concerns_any = false;
  for (const Holding& holding : candidates) {
    const bool is_hit = is_of(holding, change.database, change.table_name);
    concerns_any |= is_hit;
    is_hit ? judge(holding, *loss, &change, verdict) : verdict.staying.push_back(holding);
  }
  if (!concerns_any) return false;
  require_own(verdict, *loss);
  if (loss == TableLoss::kRename && !verdict.doomed.empty()) {
    context_->on_warning(fmt::format(
        "{} is renamed, so its documents are deleted; rows come under the new name only as they change, or with a "
        "snapshot",
        name));
  }
  verdict_ = std::move(verdict);
  return true;
}

// No name tells which indexes a rule with columns in its `index` has filled.
void HoldingRegister::warn_of_unknown_indexes() const {
  for (const auto& name : settings_->foreseen->all()) {
    for (const Rule* rule : settings_->rules.for_table(name.first, name.second, context_->ignores_case)) {
      const auto is_its_own = [&](const Holding& holding) { return is_of(holding, name.first, name.second); };
      if (!rule->index.depends_on_row() || std::ranges::any_of(state_->holdings, is_its_own)) continue;
      context_->on_warning(printable(fmt::format(
          "the checkpoint records no index of {}.{}, so none is cleared; delete those that {} has filled before",
          name.first, name.second, rule->name)));
    }
  }
}

void HoldingRegister::clear() {
  warn_of_unknown_indexes();
  Verdict verdict;
  for (const Holdings& holdings : {state_->holdings, unrecorded_holdings(settings_->foreseen->all())}) {
    for (const Holding& holding : holdings) judge(holding, TableLoss::kClear, nullptr, verdict);
  }
  require_own(verdict, TableLoss::kClear);
  verdict_ = std::move(verdict);
}

bool HoldingRegister::settle() {
  if (!verdict_) return false;
  state_->holdings = std::move(verdict_->staying);
  state_->sweeps = std::move(verdict_->doomed);
  verdict_.reset();
  return true;
}

}  // namespace rowtap::search

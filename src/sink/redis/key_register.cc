#include "sink/redis/key_register.h"

#include <algorithm>

#include "base/fail.h"
#include "base/words.h"
#include "charset/name_case.h"

namespace rowtap::redis {
namespace {

using Effect = Rule::Effect;
using Loss = Rule::Loss;

std::string note_for(std::string_view prefix, std::string_view json) { return fmt::format("{}{}", prefix, json); }

std::string name_of(std::string_view database, std::string_view table) {
  return printable(fmt::format("{}.{}", database, table));
}

}  // namespace

KeyRegister::KeyRegister(const Rules& rules, ForeseenFamilies& foreseen, const SinkContext& context,
                         std::string checkpoint_key)
    : rules_(&rules), foreseen_(&foreseen), context_(&context), checkpoint_key_(std::move(checkpoint_key)) {}

void KeyRegister::load(const Notes& notes) {
  for (const std::string& note : notes) {
    if (!note.starts_with(kWrittenPrefix) && !note.starts_with(kDuePrefix)) continue;
    std::string json = note.substr(note.find(':') + 1);
    std::optional<KeyFamily> family = KeyFamily::from_json(json);
    if (!family) {
      fail(ErrorKind::kSink, "the checkpoint {} in Redis is damaged; delete its field {}", printable(checkpoint_key_),
           printable(note));
    }
    (note.starts_with(kDuePrefix) ? due_ : written_).emplace(std::move(json), std::move(*family));
  }
}

void KeyRegister::enter(const TableRule& rule, const Table& table) {
  if (rule.rule().is_log()) return foreseen_->add(rule.rule(), table, rule.pattern());
  enter(KeyFamily::of(rule.rule(), table, rule.pattern()));
}

void KeyRegister::enter(KeyFamily family) {
  const std::string json = family.to_json();
  if (written_.emplace(json, std::move(family)).second) new_notes_.insert(note_for(kWrittenPrefix, json));
}

void KeyRegister::take_statement(const Change& change, Store& store) {
  const std::optional<Loss> loss = loss_of(change);
  warn_of_unlogged_rows(change);
  if (!loss) return;

  foreign_.reset();
  Families doomed;
  Families renamed;
  for (auto& [json, family] : families_hit_by(change)) {
    // The keys of a rule that is no longer configured are no longer the pipe's.
    const Rule* const rule = rule_of(family);
    if (rule == nullptr) continue;
    const Effect effect = rule->effect_of(*loss);
    if (effect == Effect::kStop) {
      stop_at_loss(fmt::format("{} loses its rows, and {} has {} = \"stop\"; set it to \"delete\" or \"keep\"",
                               name_of(family.database, family.table), rule->name, setting_for(*loss)));
    }
    if (effect == Effect::kKeep) continue;
    if (effect == Effect::kDeleteIfOwn) {
      if (loss == Loss::kRename && is_cutover(change)) continue;
      if (loss == Loss::kRename && survives_rename(*rule, change)) {
        renamed.emplace(json, std::move(family));
        continue;
      }
      require_sole_table(family, *rule, *loss, change);
      if (const std::string doubt = doubt_about(family, *rule, *loss, store); !doubt.empty()) {
        stop_at_loss(fmt::format("{} loses its rows, but {}", name_of(family.database, family.table), doubt));
      }
    }
    doomed.emplace(json, std::move(family));
  }
  if (loss == Loss::kRename && !doomed.empty()) {
    context_->on_warning(
        fmt::format("{} is renamed to {}, so its keys are deleted; rows come under the new name only as they change, "
                    "or with a snapshot",
                    name_of(change.database, change.table_name), name_of(change.new_database, change.new_table_name)));
  }
  doom(std::move(doomed));
  for (const auto& [json, family] : renamed) {
    enter({std::string(change.new_database), std::string(change.new_table_name), family.type, family.key_template,
           family.pattern});
  }
  renamed_.merge(renamed);
}

void KeyRegister::clear(Store& store) {
  foreign_.reset();
  Families known = written_;
  for (const KeyFamily& family : foreseen_->all()) {
    if (!family.is_log()) known.emplace(family.to_json(), family);
  }
  Families doomed;
  std::set<std::string> warnings;
  if (written_.empty()) {
    warnings.insert(
        fmt::format("the checkpoint {} records no keys, so those of tables that no longer exist can't be "
                    "told from other keys; if Redis holds any, they stay",
                    printable(checkpoint_key_)));
  }
  for (auto& [json, family] : known) {
    const Rule* const rule = rule_of(family);
    if (rule == nullptr) {
      warnings.insert(fmt::format("the keys {} stay, as the rule that wrote them is no longer configured",
                                  printable(family.key_template)));
      continue;
    }
    const Effect effect = rule->effect_of(Loss::kClear);
    if (effect == Effect::kKeep) {
      warnings.insert(fmt::format("{} has on_clear = \"keep\", so the keys of deleted rows stay", rule->name));
      continue;
    }
    std::string obstacle;
    if (effect == Effect::kStop)
      obstacle = fmt::format(R"({} has on_clear = "stop"; set it to "delete" or "keep")", rule->name);
    if (effect == Effect::kDeleteIfOwn) obstacle = doubt_about(family, *rule, Loss::kClear, store);
    if (!obstacle.empty()) {
      fail(ErrorKind::kSink, "the keys of {} must go before it is copied anew, but {}",
           name_of(family.database, family.table), obstacle);
    }
    doomed.emplace(json, std::move(family));
  }
  for (const std::string& warning : warnings) context_->on_warning(warning);
  doom(std::move(doomed));
}

void KeyRegister::doom(Families families) {
  for (const auto& [json, family] : families) new_notes_.insert(note_for(kDuePrefix, json));
  due_.merge(families);
}

bool KeyRegister::is_hit(const KeyFamily& family, const Change& change) const {
  const auto is_same = [this](std::string_view one, std::string_view other) {
    return context_->ignores_case ? lower_name(one) == lower_name(other) : one == other;
  };
  return is_same(family.database, change.database) &&
         (change.table_name.empty() || is_same(family.table, change.table_name));
}

const Rule* KeyRegister::rule_of(const KeyFamily& family) const {
  for (const Rule* rule : rules_->for_table(family.database, family.table, context_->ignores_case)) {
    if (family.comes_from(*rule)) return rule;
  }
  return nullptr;
}

KeyRegister::Families KeyRegister::families_hit_by(const Change& change) const {
  Families hit;
  for (const auto& entry : written_) {
    if (is_hit(entry.second, change)) hit.insert(entry);
  }
  // The application may have cached rows that have never changed.
  for (const KeyFamily& family : foreseen_->all()) {
    if (family.is_invalidated() && is_hit(family, change)) hit.emplace(family.to_json(), family);
  }
  for (const Rule* rule : rules_->for_table(change.database, change.table_name, context_->ignores_case)) {
    const auto is_its_own = [rule](const auto& entry) { return entry.second.comes_from(*rule); };
    const bool lacks_name = change.table_name.empty() && rule->key.uses(Template::Source::kTable);
    if (rule->type != Rule::Type::kInvalidate || lacks_name || std::ranges::any_of(hit, is_its_own)) continue;
    const Table table = table_for(rule->key, change.database, change.table_name);
    KeyFamily family =
        KeyFamily::of(*rule, table, KeyPattern::of(BoundTemplate(rule->key, table, rule->key_escaping())));
    const std::string json = family.to_json();
    hit.emplace(json, std::move(family));
  }
  return hit;
}

bool KeyRegister::survives_rename(const Rule& rule, const Change& change) const {
  const auto has_changed_name = [&](const std::optional<Template>& text) {
    return text && ((text->uses(Template::Source::kDatabase) && change.new_database != change.database) ||
                    (text->uses(Template::Source::kTable) && change.new_table_name != change.table_name));
  };
  const auto rules = rules_->for_table(change.new_database, change.new_table_name, context_->ignores_case);
  return std::ranges::count(rules, &rule) > 0 && !has_changed_name(rule.key) && !has_changed_name(rule.field) &&
         !has_changed_name(rule.value) && !leaves_filter(change, context_->filter);
}

// Rows that were there before the pipe started are not in Redis, so only tables that it has written count.
void KeyRegister::require_sole_table(const KeyFamily& family, const Rule& rule, Loss loss, const Change& change) const {
  if (family.is_invalidated()) return;
  for (const auto& [json, other] : written_) {
    if (is_hit(other, change) || other.type != family.type || !other.pattern.has_texts_of(family.pattern) ||
        rule_of(other) == nullptr) {
      continue;
    }
    stop_at_loss(fmt::format(
        "{} loses its rows, but its keys under {} can't be told from those of {}; set {} to \"keep\", or to "
        "\"delete\" to delete both",
        name_of(family.database, family.table), rule.name, name_of(other.database, other.table), setting_for(loss)));
  }
}

std::string KeyRegister::doubt_about(const KeyFamily& family, const Rule& rule, Loss loss, Store& store) {
  if (family.pattern.is_nameless()) {
    return fmt::format(
        "the key of {} has no fixed word, so its keys can't be told from anybody else's; set {} to \"keep\", or to "
        "\"delete\" to delete all that match",
        rule.name, setting_for(loss));
  }
  if (family.is_invalidated()) return {};
  for (const auto& [checkpoint_key, other] : foreign_families(store)) {
    if (other.type != family.type || other.pattern.start() != family.pattern.start() ||
        !other.pattern.has_texts_of(family.pattern)) {
      continue;
    }
    return fmt::format(
        "its keys under {} can't be told from those of the pipe with the checkpoint {}; delete that checkpoint if its "
        "pipe is gone, or set {} to \"keep\", or to \"delete\" to delete both",
        rule.name, printable(checkpoint_key), setting_for(loss));
  }
  return {};
}

const std::vector<ForeignFamily>& KeyRegister::foreign_families(Store& store) {
  if (!foreign_) foreign_ = KeySweep(store, checkpoint_key_, *context_).foreign_families();
  return *foreign_;
}

void KeyRegister::warn_of_unlogged_rows(const Change& change) const {
  if (!loses_partition(change)) return;
  context_->on_warning(
      fmt::format("the server does not log the rows of the partition that {} has lost, so their keys stay in Redis",
                  name_of(change.database, change.table_name)));
}

void KeyRegister::sweep(Store& store) {
  if (!has_sweep_due()) return;
  if (!due_.empty()) {
    std::vector<KeyFamily> doomed;
    std::vector<KeyFamily> rivals = foreseen_->all();
    std::erase_if(rivals, [](const KeyFamily& family) { return !family.is_log(); });
    for (const auto& [json, family] : due_) doomed.push_back(family);
    for (const auto& [json, family] : written_) {
      if (!due_.contains(json)) rivals.push_back(family);
    }
    for (const ForeignFamily& foreign : foreign_families(store)) rivals.push_back(foreign.family);
    KeySweep(store, checkpoint_key_, *context_).remove(doomed, rivals);
  }
  due_.merge(renamed_);
  renamed_.clear();
  Notes done;
  for (const auto& [json, family] : std::exchange(due_, {})) {
    written_.erase(json);
    done.insert({note_for(kWrittenPrefix, json), note_for(kDuePrefix, json)});
  }
  store.erase_notes(done);
}

}  // namespace rowtap::redis

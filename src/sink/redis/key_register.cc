#include "sink/redis/key_register.h"

#include <algorithm>

#include "base/fail.h"
#include "base/words.h"
#include "charset/name_case.h"

namespace rowtap::redis {
namespace {

using Effect = Rule::Effect;
using Loss = Rule::Loss;

constexpr std::string_view kWritten = "keys:";
constexpr std::string_view kDue = "sweep:";
// Other pipes' checkpoints lie there.
constexpr std::string_view kReservedPrefix = "rowtap:checkpoint:";

std::string note_for(std::string_view prefix, std::string_view json) { return fmt::format("{}{}", prefix, json); }

std::string name_of(std::string_view database, std::string_view table) {
  return printable(fmt::format("{}.{}", database, table));
}

std::optional<Loss> loss_of(const Change& change) {
  if (change.operation == Operation::kTruncate) return Loss::kTruncate;
  if (change.drops) return Loss::kDrop;
  const bool stays = change.new_database == change.database && change.new_table_name == change.table_name;
  return change.new_table_name.empty() || stays ? std::nullopt : std::optional(Loss::kRename);
}

// gh-ost and pt-online-schema-change put a copy of the table in its place, and move it to _NAME_del or _NAME_old.
bool is_cutover(const Change& change) {
  std::string_view name = change.new_table_name;
  if (!name.ends_with("_del") && !name.ends_with("_old")) return false;
  const std::string stem = fmt::format("_{}_", change.table_name);
  while (name.starts_with("__") && !name.starts_with(stem)) name.remove_prefix(1);
  return name.starts_with(stem) && !change.last;
}

bool have_same_texts(const KeyPattern& one, const KeyPattern& other) { return one.glob() == other.glob(); }

}  // namespace

KeyRegister::KeyRegister(const Rules& rules, const ForeseenFamilies& foreseen, const SinkContext& context,
                         std::string checkpoint_key)
    : rules_(&rules), foreseen_(&foreseen), context_(&context), checkpoint_key_(std::move(checkpoint_key)) {}

void KeyRegister::load(const Notes& notes) {
  for (const std::string& note : notes) {
    if (!note.starts_with(kWritten) && !note.starts_with(kDue)) continue;
    std::string json = note.substr(note.find(':') + 1);
    std::optional<KeyFamily> family = KeyFamily::from_json(json);
    if (!family) {
      fail(ErrorKind::kSink, "the checkpoint {} in Redis is damaged; delete its field {}", printable(checkpoint_key_),
           printable(note));
    }
    (note.starts_with(kDue) ? due_ : written_).emplace(std::move(json), std::move(*family));
  }
}

void KeyRegister::enter(const TableRule& rule, const Table& table) {
  if (!rule.rule().is_log()) enter(KeyFamily::of(rule.rule(), table, rule.pattern()));
}

void KeyRegister::enter(KeyFamily family) {
  const std::string json = family.to_json();
  if (written_.emplace(json, std::move(family)).second) new_notes_.insert(note_for(kWritten, json));
}

void KeyRegister::take_statement(const Change& change) {
  const std::optional<Loss> loss = loss_of(change);
  warn_of_unlogged_rows(change);
  if (!loss) return;

  Families doomed;
  Families renamed;
  for (auto& [json, family] : families_hit_by(change)) {
    // The keys of a rule that is no longer configured are no longer the pipe's.
    const Rule* const rule = rule_of(family);
    if (rule == nullptr) continue;
    const Effect effect = rule->effect_of(*loss);
    if (effect == Effect::kStop) {
      throw Refusal{fmt::format("{} loses its rows, and {} has {} = \"stop\"; set it to \"delete\" or \"keep\"",
                                name_of(family.database, family.table), rule->name, setting_for(*loss))};
    }
    if (effect == Effect::kKeep) continue;
    if (effect == Effect::kDeleteIfOwn) {
      if (loss == Loss::kRename && is_cutover(change)) continue;
      if (loss == Loss::kRename && survives_rename(*rule, change)) {
        renamed.emplace(json, std::move(family));
        continue;
      }
      require_sole_owner(family, *rule, *loss, change);
    }
    doomed.emplace(json, std::move(family));
  }
  if (loss == Loss::kRename && !doomed.empty()) {
    context_->on_warning(
        fmt::format("{} is renamed to {}, so its keys are deleted; rows come under the new name only as they change, "
                    "or with a snapshot",
                    name_of(change.database, change.table_name), name_of(change.new_database, change.new_table_name)));
  }
  for (const auto& [json, family] : doomed) new_notes_.insert(note_for(kDue, json));
  due_.merge(doomed);
  for (const auto& [json, family] : renamed) {
    enter({std::string(change.new_database), std::string(change.new_table_name), family.type, family.key_template,
           family.pattern});
  }
  renamed_.merge(renamed);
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
    if (is_hit(family, change)) hit.emplace(family.to_json(), family);
  }
  for (const Rule* rule : rules_->for_table(change.database, change.table_name, context_->ignores_case)) {
    const auto is_its_own = [rule](const auto& entry) { return entry.second.comes_from(*rule); };
    const bool lacks_name = change.table_name.empty() && rule->key.uses(Template::Source::kTable);
    if (rule->type != Rule::Type::kInvalidate || lacks_name || std::ranges::any_of(hit, is_its_own)) continue;
    const Table table = table_for(rule->key, change.database, change.table_name);
    KeyFamily family = KeyFamily::of(*rule, table, BoundTemplate(rule->key, table, rule->key_escaping()).pattern());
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
         !has_changed_name(rule.value);
}

// Rows that were there before the pipe started are not in Redis, so only tables that it has written count.
void KeyRegister::require_sole_owner(const KeyFamily& family, const Rule& rule, Loss loss, const Change& change) const {
  if (family.is_invalidated()) return;
  for (const auto& [json, other] : written_) {
    if (is_hit(other, change) || other.type != family.type || !have_same_texts(other.pattern, family.pattern) ||
        rule_of(other) == nullptr) {
      continue;
    }
    throw Refusal{fmt::format(
        "{} loses its rows, but its keys under {} can't be told from those of {}; set {} to \"keep\", or to "
        "\"delete\" to delete both",
        name_of(family.database, family.table), rule.name, name_of(other.database, other.table), setting_for(loss))};
  }
}

void KeyRegister::warn_of_unlogged_rows(const Change& change) const {
  if (change.operation == Operation::kTruncate || change.table_name.empty()) return;
  const std::string sql = lower_name(change.sql);
  const auto has = [&](std::string_view words) { return sql.find(words) != std::string::npos; };
  if (!has("drop partition") && !has("truncate partition") && !has("exchange partition")) return;
  context_->on_warning(
      fmt::format("the server does not log the rows of the partition that {} has lost, so their keys stay in Redis",
                  name_of(change.database, change.table_name)));
}

void KeyRegister::sweep(Store& store) {
  // The application may be filling invalidated keys again all the while.
  const int most_passes = store.moves_keys() ? 3 : 1;
  for (const auto& [json, family] : due_) {
    if (family.pattern.pieces.empty()) {
      store.unlink({family.pattern.tail});
      continue;
    }
    bool found = true;
    for (int pass = 0; found && pass < most_passes; ++pass) {
      found = false;
      for (Connection* master : store.masters()) found |= sweep_master(store, *master, family);
    }
  }
  due_.merge(renamed_);
  renamed_.clear();
  for (const auto& [json, family] : std::exchange(due_, {})) {
    written_.erase(json);
    store.erase_note(note_for(kWritten, json));
    store.erase_note(note_for(kDue, json));
  }
}

bool KeyRegister::sweep_master(Store& store, Connection& master, const KeyFamily& family) const {
  std::vector<const KeyPattern*> rivals;
  for (const auto& [json, other] : written_) {
    const bool has_better_claim =
        other.pattern.fixed_bytes() >= family.pattern.fixed_bytes() && !have_same_texts(other.pattern, family.pattern);
    if (has_better_claim && !due_.contains(json)) rivals.push_back(&other.pattern);
  }
  const auto is_own = [&](std::string_view key) {
    return family.pattern.matches(key) && !key.starts_with(kReservedPrefix) && key != checkpoint_key_ &&
           !key.starts_with(checkpoint_key_ + ":{") &&
           std::ranges::none_of(rivals, [key](const KeyPattern* rival) { return rival->matches(key); });
  };

  const std::string glob = family.pattern.glob();
  std::vector<std::string_view> scan{"SCAN", "", "MATCH", glob, "COUNT", "2000"};
  if (!family.is_invalidated()) scan.insert(scan.end(), {"TYPE", family.type});
  bool found = false;
  std::string cursor = "0";
  do {
    context_->abort->throw_if_raised();
    scan[1] = cursor;
    const Reply page = master.call(scan);
    cursor = page[0].text;
    std::vector<std::string> keys;
    for (const Reply& key : page[1].items) {
      if (is_own(key.text)) keys.push_back(key.text);
    }
    if (!keys.empty()) store.unlink(keys);
    found |= !keys.empty();
  } while (cursor != "0");
  return found;
}

}  // namespace rowtap::redis

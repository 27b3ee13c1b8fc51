#include "sink/redis/write_planner.h"

#include <algorithm>

#include "base/fail.h"
#include "base/words.h"
#include "change/row_images.h"
#include "pipe/sink.h"

namespace rowtap::redis {
namespace {

using Action = Write::Action;

constexpr std::size_t kMostBindings = 10'000;
constexpr std::size_t kLargeWriteBytes = std::size_t{1} << 20;
// Redis's default proto-max-bulk-len, beyond which it closes the connection.
constexpr std::size_t kLargestValueBytes = std::size_t{512} << 20;

void require_columns(const TableRule& rule, const Table& table, Row row, const std::vector<std::size_t>& columns) {
  for (const std::size_t column : columns) {
    if (!row[column].is_absent()) continue;
    throw Refusal{fmt::format(
        "the server logged this row without the column {}, which {} needs; set binlog_row_image=FULL on the server "
        "and in all sessions",
        printable(table.columns[column].name), rule.rule().name)};
  }
}

}  // namespace

WritePlanner::Plan WritePlanner::plan(const Change& change) {
  write_count_ = 0;
  if (std::exchange(holds_large_write_, false)) writes_.clear();
  if (change.table == nullptr) {
    plan_statement(change);
    return {.writes = std::span(writes_).first(write_count_)};
  }
  Binding& binding = binding_of(*change.table);
  const Row after = after_with_key(change, merged_row_);
  for (const TableRule& rule : binding.rules) {
    if (rule.rule().is_log()) {
      plan_log(rule, change, after.empty() ? change.before : after);
    } else {
      plan_mirror(rule, change, after);
    }
  }
  Plan plan{.writes = std::span(writes_).first(write_count_)};
  if (std::exchange(binding.is_new, false)) plan.new_rules = binding.rules;
  return plan;
}

void WritePlanner::forget_tables() noexcept { bindings_.clear(); }

WritePlanner::Binding& WritePlanner::binding_of(const Table& table) {
  if (const auto found = bindings_.find(table.serial); found != bindings_.end() && table.serial != 0) {
    return found->second;
  }
  if (bindings_.size() >= kMostBindings) bindings_.clear();
  return bindings_.insert_or_assign(table.serial, Binding{bind_rules(*rules_, table, ignores_case_)}).first->second;
}

Write& WritePlanner::draft(const Rule& rule, Action action, std::size_t ahead) {
  // Room for two at once, so that the second draft does not move the first.
  if (writes_.size() < write_count_ + 2) writes_.resize(write_count_ + 2);
  Write& write = writes_[write_count_ + ahead];
  write.rule = &rule;
  write.action = action;
  return write;
}

void WritePlanner::keep() {
  const Entry& entry = writes_[write_count_++].entry;
  const std::size_t bytes = entry.key.size() + entry.part.size() + entry.value.size() + entry.fields.bytes();
  if (bytes > kLargeWriteBytes) holds_large_write_ = true;
  if (bytes > kLargestValueBytes) {
    throw Refusal{
        fmt::format("its entry has {} bytes, and Redis takes 512 MiB; drop the large column in this pipe", bytes)};
  }
}

void WritePlanner::plan_mirror(const TableRule& rule, const Change& change, Row after) {
  const Table& table = *change.table;
  const bool invalidates = rule.rule().type == Rule::Type::kInvalidate;
  const bool may_be_taken = !rule.place_is_unique() && !invalidates && !rule.rule().has_members();
  Write& old = draft(rule.rule(), may_be_taken ? Action::kRemoveIfOwn : Action::kRemove);
  Write& fresh = draft(rule.rule(), Action::kPut, 1);

  bool has_fresh = false;
  if (!after.empty()) {
    require_columns(rule, table, after, rule.place_columns());
    require_columns(rule, table, after, rule.content_columns());
    has_fresh = rule.locate(after, fresh.entry);
    if (has_fresh && (invalidates || !rule.fill(table, after, fresh.entry, json_))) {
      fresh.action = Action::kRemove;
      has_fresh = invalidates || rule.place_is_unique();
    }
  }
  bool has_old = false;
  if (!change.before.empty()) {
    require_columns(rule, table, change.before, rule.place_columns());
    has_old = rule.locate(change.before, old.entry) && !(has_fresh && old.entry.has_place_of(fresh.entry));
    if (has_old && may_be_taken) {
      require_columns(rule, table, change.before, rule.rule().value ? rule.content_columns() : table.primary_key);
      has_old = rule.mark_owner(table, change.before, old.entry, json_);
    }
  }
  if (has_fresh && !has_old) std::swap(old, fresh);
  if (has_old) keep();
  if (has_fresh) keep();
}

void WritePlanner::plan_log(const TableRule& rule, const Change& change, Row row) {
  const auto locate = [&](Row located) {
    if (change.table != nullptr) {
      require_columns(rule, *change.table, located, rule.place_columns());
      require_columns(rule, *change.table, located, rule.content_columns());
    }
    Entry& entry = draft(rule.rule(), Action::kPut).entry;
    return rule.locate(located, entry) ? &entry : nullptr;
  };
  if (rule.rule().value) {
    Entry* const entry = locate(row);
    if (entry != nullptr && rule.fill(*change.table, row, *entry, json_)) keep();
    return;
  }
  for (const Message& message : messages_.of(change)) {
    Entry* const entry = locate(message.row);
    if (entry == nullptr) continue;
    entry->value.clear();
    entry->value.append(message.value);
    keep();
  }
}

// A statement has no row, so it goes only where templates need none.
void WritePlanner::plan_statement(const Change& change) {
  std::vector<const Rule*> rules = rules_->for_table(change.database, change.table_name, ignores_case_);
  const std::size_t by_old_name = rules.size();
  if (!change.new_table_name.empty()) {
    for (const Rule* rule : rules_->for_table(change.new_database, change.new_table_name, ignores_case_)) {
      if (std::ranges::count(rules, rule) == 0) rules.push_back(rule);
    }
  }
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const Rule& rule = *rules[i];
    const Table table{.database = std::string(i < by_old_name ? change.database : change.new_database),
                      .name = std::string(i < by_old_name ? change.table_name : change.new_table_name)};
    const auto fits = [&](const Template& text) {
      return !text.depends_on_row() && !(table.name.empty() && text.uses(Template::Source::kTable));
    };
    if (rule.carries_events() && fits(rule.key) && (!rule.field || fits(*rule.field))) {
      plan_log(TableRule(rule, table), change, {});
    }
  }
}

}  // namespace rowtap::redis

#include "verify/modeller.h"

#include <algorithm>
#include <numeric>

#include "base/fail.h"
#include "base/words.h"
#include "change/row_images.h"
#include "pipe/transform_settings.h"
#include "snapshot/row_identity.h"
#include "snapshot/table_list.h"

namespace rowtap::verify {
namespace {

bool is_same(const Slot& one, const Slot& other) {
  return one.kind == other.kind && one.key == other.key && one.part == other.part;
}

std::shared_ptr<const TransformSettings> settings_of(const PipeConfig& pipe, bool ignores_case) {
  if (!pipe.transform) return std::make_shared<TransformSettings>();
  return ignores_case ? std::make_shared<TransformSettings>(pipe.transform->ignoring_case()) : pipe.transform;
}

}  // namespace

Modeller::Modeller(const PipeConfig& pipe, bool ignores_case, SinkVerifier& sink, Model& model,
                   SinkVerifier::Notify on_skip)
    : settings_(settings_of(pipe, ignores_case)),
      ignores_case_(ignores_case),
      transform_(pipe.transform, ignores_case),
      sink_(&sink),
      model_(&model),
      on_skip_(std::move(on_skip)) {}

std::pair<std::string, std::string> Modeller::name_of(std::string_view database, std::string_view table) const {
  return {folded_name(database, ignores_case_), folded_name(table, ignores_case_)};
}

const Modeller::Facts& Modeller::facts_of(const Table& table) {
  const Table& shown = transform_.reshape(table);
  Facts& facts = facts_[table.serial];
  if (facts.shown_serial == shown.serial) return facts;
  const auto& [database, name] = *names_.insert(name_of(table.database, table.name)).first;
  facts = {true, table.primary_key, quoted_name(database) + quoted_name(name), shown.serial};
  if (facts.identity.empty()) {
    facts.identity.resize(table.columns.size());
    std::iota(facts.identity.begin(), facts.identity.end(), 0);
  }
  const OperationSet operations = settings_->rules_for(table.database, table.name).operations;
  for (const Operation operation : {Operation::kInsert, Operation::kUpdate, Operation::kDelete}) {
    if (operations.has(operation) || !std::exchange(facts.is_compared, false)) continue;
    on_skip_(fmt::format("{}.{}, as the pipe leaves out its {}s", printable(table.database), printable(table.name),
                         to_string(operation)));
  }
  facts.is_compared = sink_->add_table(shown, ignores_case_, facts.is_compared);
  compares_any_ |= facts.is_compared;
  return facts;
}

// DDL on a table of which the model has nothing yet does no harm.
void Modeller::check_statement(const Change& change) const {
  if (change.operation == Operation::kStatement) throw StartAgain{"a change was logged as a statement"};
  const bool concerns_model =
      change.table_name.empty() ? change.drops : names_.contains(name_of(change.database, change.table_name));
  if (!concerns_model && change.new_table_name.empty()) return;
  throw StartAgain{fmt::format("DDL ran on {}{}{}", printable(change.database), change.table_name.empty() ? "" : ".",
                               printable(change.table_name))};
}

Digest Modeller::identity_of(const Facts& facts, Row row) {
  if (row.empty()) return kAbsent;
  if (!identify(identity_, row, {}, facts.identity)) {
    fail(ErrorKind::kUnsupported,
         "a row of a table without a key was logged in part; set binlog_row_image=FULL on the server and in all "
         "sessions");
  }
  return digest_of(identity_ += facts.name);
}

bool Modeller::take(const Change& change, std::optional<Tick> tick) {
  if (change.table == nullptr) {
    check_statement(change);
    return true;
  }
  const Facts& facts = facts_of(*change.table);
  if (!facts.is_compared) return false;
  Change admitted = change;
  admitted.after = after_with_key(change, completed_);
  // The row belongs in the sink even if the pipe leaves out reads.
  if (admitted.operation == Operation::kRead) admitted.operation = Operation::kInsert;
  if (!transform_.admit(admitted)) return false;
  const Digest old_row = identity_of(facts, admitted.before);
  const Digest new_row = identity_of(facts, admitted.after);
  replace(transform_.reshape(admitted), old_row, new_row, tick);
  return true;
}

void Modeller::replace(const Change& change, Digest old_row, Digest new_row, std::optional<Tick> tick) {
  std::vector<Slot> left;
  if (!change.before.empty()) {
    left = sink_->slots_of(*change.table, change.before);
    model_->remove_refused(old_row);
  }
  std::vector<SlotEntry> entries;
  try {
    if (!change.after.empty()) entries = sink_->entries_of(*change.table, change.after);
  } catch (const Refusal& refusal) {
    model_->put_refused(new_row, refusal.reason);
  }

  for (const Slot& slot : left) {
    const auto stays = [&](const SlotEntry& entry) { return is_same(entry.slot, slot); };
    const auto successor = std::ranges::find_if(entries, stays);
    const Digest held = model_->held_by(slot, old_row);
    if (successor != entries.end() && new_row == old_row && digest_of(successor->content) == held) {
      entries.erase(successor);
      continue;
    }
    if (successor == entries.end() || new_row != old_row) model_->remove(slot, old_row);
    if (tick) model_->allow(slot, held, *tick);
    if (tick && successor == entries.end()) model_->allow(slot, kAbsent, *tick);
  }
  for (const SlotEntry& entry : entries) {
    model_->put(entry, new_row);
    const auto was_there = [&](const Slot& slot) { return is_same(entry.slot, slot); };
    if (tick && std::ranges::none_of(left, was_there)) model_->allow(entry.slot, kAbsent, *tick);
  }
}

}  // namespace rowtap::verify

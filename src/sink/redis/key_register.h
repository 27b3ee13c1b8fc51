#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sink/redis/key_sweep.h"
#include "sink/redis/table_rule.h"

namespace rowtap::redis {

// Knows which keys the pipe has written for each table, and deletes them when the table loses its rows.
//
// No transaction can hold so many deletions. The batch with the statement notes them in the checkpoint as due, and
// nothing more is written until they are done; after a crash the note is still there.
class KeyRegister {
 public:
  // What it refers to must outlive it.
  KeyRegister(const Rules& rules, ForeseenFamilies& foreseen, const SinkContext& context, std::string checkpoint_key);

  // Takes the checkpoint's notes. Throws ErrorKind::kSink for a damaged one.
  void load(const Notes& notes);
  void enter(const TableRule& rule, const Table& table);
  // These two look for other pipes' keys, so no batch may be on its way.

  // Takes a change without rows. Throws a Refusal, before it has changed anything, where a rule says to stop or keys
  // can't be told from others.
  void take_statement(const Change& change, Store& store);
  // Dooms the keys of all tables. Throws ErrorKind::kSink in those cases.
  void clear(Store& store);

  // What the next batch must add to the checkpoint.
  Notes take_notes() { return std::exchange(new_notes_, {}); }

  [[nodiscard]] bool has_sweep_due() const noexcept { return !due_.empty() || !renamed_.empty(); }
  void sweep(Store& store);

 private:
  // By their JSON.
  using Families = std::map<std::string, KeyFamily>;

  void enter(KeyFamily family);
  [[nodiscard]] bool is_hit(const KeyFamily& family, const Change& change) const;
  [[nodiscard]] const Rule* rule_of(const KeyFamily& family) const;
  [[nodiscard]] Families families_hit_by(const Change& change) const;
  [[nodiscard]] bool survives_rename(const Rule& rule, const Change& change) const;
  void require_sole_table(const KeyFamily& family, const Rule& rule, Rule::Loss loss, const Change& change) const;
  // Why keys of others may be among the family's, and what to do; empty if nothing suggests it.
  [[nodiscard]] std::string doubt_about(const KeyFamily& family, const Rule& rule, Rule::Loss loss, Store& store);
  const std::vector<ForeignFamily>& foreign_families(Store& store);
  void doom(Families families);
  void warn_of_unlogged_rows(const Change& change) const;

  const Rules* rules_;
  ForeseenFamilies* foreseen_;
  const SinkContext* context_;
  std::string checkpoint_key_;
  Families written_;
  Families due_;
  // Those that live on under a new name.
  Families renamed_;
  Notes new_notes_;
  // Read once for a statement and its sweep.
  std::optional<std::vector<ForeignFamily>> foreign_;
};

}  // namespace rowtap::redis

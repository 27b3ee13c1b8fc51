#pragma once

#include <map>
#include <string>
#include <vector>

#include "sink/redis/key_family.h"
#include "sink/redis/store.h"
#include "sink/redis/table_rule.h"

namespace rowtap::redis {

// Knows which keys the pipe has written for each table, and deletes them when the table loses its rows.
//
// No transaction can hold so many deletions. The batch with the statement notes them in the checkpoint as due, and
// nothing more is written until they are done; after a crash the note is still there.
class KeyRegister {
 public:
  // What it refers to must outlive it.
  KeyRegister(const Rules& rules, const ForeseenFamilies& foreseen, const SinkContext& context,
              std::string checkpoint_key);

  // Takes the checkpoint's notes. Throws ErrorKind::kSink for a damaged one.
  void load(const Notes& notes);
  void enter(const TableRule& rule, const Table& table);
  // Takes a change without rows. Throws a Refusal, before it has changed anything, where a rule says to stop.
  void take_statement(const Change& change);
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
  void require_sole_owner(const KeyFamily& family, const Rule& rule, Rule::Loss loss, const Change& change) const;
  void warn_of_unlogged_rows(const Change& change) const;
  // Returns whether it found any.
  bool sweep_master(Store& store, Connection& master, const KeyFamily& family) const;

  const Rules* rules_;
  const ForeseenFamilies* foreseen_;
  const SinkContext* context_;
  std::string checkpoint_key_;
  Families written_;
  Families due_;
  // Those that live on under a new name.
  Families renamed_;
  Notes new_notes_;
};

}  // namespace rowtap::redis

#pragma once

#include <set>
#include <string>
#include <vector>

#include "sink/search/checkpoint.h"
#include "sink/search/document_plan.h"
#include "sink/search/settings.h"

namespace rowtap::search {

// Knows which documents are which table's. It keeps two tables from getting the same ids, and decides what goes when
// a table loses its rows. It edits the state, and leaves storing it to the caller.
class HoldingRegister {
 public:
  // All must outlive it.
  HoldingRegister(const Settings& settings, const SinkContext& context, Client& client, CheckpointDocument& checkpoint,
                  PipeState& state);

  // At the start: follows aliases that were moved, and gives up the position if an index was lost. Whether it has
  // changed the state.
  bool review_indexes();
  // Throws, for a retry, if an index is not the one that was written to. With `only`, of those alone.
  void require_same_indexes(const std::set<std::string>* only = nullptr);

  // Before a plan's first write to an index, which this prepares. Throws a Refusal.
  void enter(const DocumentPlan& plan, const std::string& index);

  // Both throw a Refusal, and take effect with settle(). The first tells whether there is anything to settle.
  bool take_statement(const Change& change);
  void clear();
  // Once the batch has taken effect. Whether the holdings have changed.
  bool settle();

 private:
  // The state has it only once the batch has taken effect, which may else come again.
  struct Verdict {
    Holdings staying;
    Holdings doomed;
  };

  [[nodiscard]] bool is_same(std::string_view one, std::string_view other) const;
  [[nodiscard]] bool is_of(const Holding& holding, std::string_view database, std::string_view table) const;
  // Null if the rule that wrote it is no longer configured.
  [[nodiscard]] const Rule* rule_of(const Holding& holding) const;
  [[nodiscard]] std::set<std::string> watched_indexes(const std::set<std::string>* only) const;
  void require_own_ids(const Holding& entered) const;
  Holdings unrecorded_holdings(const ForeseenTables::Names& tables);
  [[nodiscard]] bool is_claimed_by_others(const Holding& holding, const ForeseenTables::Names& lost) const;
  [[nodiscard]] bool survives_rename(const Rule& rule, const Change& change) const;
  void warn_of_unknown_indexes() const;
  void judge(const Holding& holding, TableLoss loss, const Change* change, Verdict& verdict);
  void require_own(const Verdict& verdict, TableLoss loss);

  const Settings* settings_;
  const SinkContext* context_;
  Client* client_;
  CheckpointDocument* checkpoint_;
  PipeState* state_;
  std::optional<Verdict> verdict_;
};

// With no identity, and no index if that depends on the row.
Holding holding_of(const Rule& rule, std::string_view database, std::string_view table);

}  // namespace rowtap::search

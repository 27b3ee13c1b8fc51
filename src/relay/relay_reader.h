#pragma once

#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include "base/warnings.h"
#include "capture/raw_transaction.h"
#include "relay/relay_cursor.h"
#include "rowtap/stream.h"

namespace rowtap {

// What one reader wants of a relay log; as in StreamOptions.
struct RelayChoice {
  TableFilter filter;
  UnknownSchema unknown_schema = UnknownSchema::kStop;
  Statements statements = Statements::kStop;
  bool with_sql = false;
  // Narrows `filter`.
  std::function<bool(std::string_view database, std::string_view table)> allows_table;
};

// Gives a relay log's transactions as a capture with that choice would have given them. What can't be delivered
// becomes a refusal in its transaction. Throws RelayGap, or ErrorKind::kIo for a temporary file.
class RelayReader {
 public:
  enum class Step : std::uint8_t {
    kTransaction,  // The reader stays before it until pass().
    kBusy,
    kAtHead,
  };

  // The references must outlive it.
  RelayReader(const RelayLog& log, RelayMark mark, RelayChoice choice, Warnings& warnings);

  Step next();
  void pass() { cursor_.pass_commit(); }

  // These last until the next step.
  [[nodiscard]] RawTransaction& raw() noexcept { return raw_; }
  [[nodiscard]] const Transaction& transaction() const noexcept { return transaction_; }

  // Wanted tables that it has made by renaming unwanted ones.
  [[nodiscard]] const std::vector<ObjectName>& arrivals() const noexcept { return arrivals_; }
  [[nodiscard]] const TransactionHead& head() const noexcept { return cursor_.commit().head; }
  [[nodiscard]] const Commit& commit() const noexcept { return cursor_.commit(); }
  [[nodiscard]] const Framing& framing() const noexcept { return framing_; }

  [[nodiscard]] const RelayMark& mark() const noexcept { return cursor_.mark(); }
  [[nodiscard]] bool is_between_transactions() const noexcept { return !is_gathering_; }

 private:
  struct CachedPlan {
    std::shared_ptr<const RowPlan> plan;
    std::uint64_t last_user = 0;
  };

  void begin_transaction();
  void take_records(Bytes bytes);
  void take_rows(Record record, Bytes payload);
  void take_statement(const Record& record, Bytes payload);
  CachedPlan& plan_at(std::uint64_t offset);
  [[nodiscard]] bool allows(std::string_view database, std::string_view table) const;

  RelayCursor cursor_;
  RelayChoice choice_;
  Warnings* warnings_;
  bool has_folded_filter_ = false;

  RawTransaction raw_;
  Transaction transaction_;
  std::vector<ObjectName> arrivals_;
  Framing framing_;
  bool is_gathering_ = false;
  // Of the current segment, by offset.
  std::unordered_map<std::uint64_t, CachedPlan> plans_;
  std::size_t planned_columns_ = 0;
};

}  // namespace rowtap

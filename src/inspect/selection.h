#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "binlog/gtid.h"
#include "condition/condition.h"
#include "format/table_cache.h"
#include "rowtap/change.h"

namespace rowtap {

// Chooses changes by operation, transaction and row. An empty choice takes all.
class Selection {
 public:
  // `operations` are names such as `insert`, perhaps with commas between. Throws ErrorKind::kUsage.
  Selection(const std::vector<std::string>& operations, const std::string& gtids, const std::string& condition);

  [[nodiscard]] bool takes_all() const noexcept { return operations_ == 0 && !has_gtids() && !condition_; }
  [[nodiscard]] bool has_gtids() const noexcept { return mysql_gtids_ || !mariadb_gtids_.empty(); }

  // `gtid` is that of the change's transaction. A row meets the condition if one of its images does.
  // Throws ErrorKind::kUsage if the condition does not fit the table, or kUnsupported if the images lack its columns.
  bool takes(const Change& change, const std::optional<Gtid>& gtid);
  [[nodiscard]] bool takes_transaction(const std::optional<Gtid>& gtid) const;

  // Notes a transaction that the log has.
  void meet(const Gtid& gtid);
  // Which of the named transactions have not been met, as part of a sentence. Empty if all have.
  [[nodiscard]] std::string unmet_gtids() const;

 private:
  struct BoundCondition {
    BoundCondition(const Table& table, const Condition& condition);
    RowTest test;
  };

  bool meets_condition(const Change& change);
  Row with_converted_text(const Table& table, const RowTest& test, Row row);

  // A bit for each Operation.
  unsigned operations_ = 0;
  std::optional<GtidSet> mysql_gtids_;
  // Each names one transaction, not also those before it.
  std::vector<Gtid> mariadb_gtids_;
  GtidSet met_mysql_gtids_;
  std::vector<Gtid> met_mariadb_gtids_;
  std::optional<Condition> condition_;
  TableCache<BoundCondition> tests_;
  std::vector<Value> converted_row_;
  std::deque<std::string> converted_texts_;
};

}  // namespace rowtap

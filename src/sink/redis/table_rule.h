#pragma once

#include <string>
#include <vector>

#include "rowtap/json_writer.h"
#include "sink/redis/entry.h"

namespace rowtap::redis {

// A rule applied to one table: it gives the entry that a row should have. It knows nothing of changes or of Redis.
// The rule must outlive it; `table` is always the one that it was made for.
class TableRule {
 public:
  // Throws ErrorKind::kUsage if a template doesn't fit the table.
  TableRule(const Rule& rule, const Table& table);

  // Sets the entry's key and part. False if a NULL leaves the row without a place.
  bool locate(Row row, Entry& entry) const;
  // Sets the rest. False if a NULL leaves the row without a value; throws a Refusal for a score that is no number.
  bool fill(const Table& table, Row row, Entry& entry, JsonWriter& json) const;
  // Sets what kRemoveIfOwn compares. False if the row had no entry.
  bool mark_owner(const Table& table, Row row, Entry& entry, JsonWriter& json) const;

  [[nodiscard]] const Rule& rule() const noexcept { return *rule_; }
  [[nodiscard]] KeyPattern pattern() const { return KeyPattern::of(key_); }
  // No two rows can have the same place, since the primary key is part of it.
  [[nodiscard]] bool place_is_unique() const noexcept { return place_is_unique_; }
  // The columns that locate() reads, and those that fill() does.
  [[nodiscard]] const std::vector<std::size_t>& place_columns() const noexcept { return place_columns_; }
  [[nodiscard]] const std::vector<std::size_t>& content_columns() const noexcept { return content_columns_; }
  // It reads more than the primary key, which alone is in every update's images.
  [[nodiscard]] bool needs_whole_rows() const noexcept { return needs_whole_rows_; }

 private:
  bool fill_score(Row row, Entry& entry) const;

  const Rule* rule_;
  BoundTemplate key_;
  BoundTemplate part_;
  BoundTemplate value_;
  std::vector<std::size_t> place_columns_;
  std::vector<std::size_t> content_columns_;
  bool place_is_unique_ = false;
  bool needs_whole_rows_ = false;
};

// All the rules for a table. Throws ErrorKind::kUsage, also for two that would fight over a key, and a Refusal if the
// table has no primary key to make a default key from.
std::vector<TableRule> bind_rules(const Rules& rules, const Table& table, bool ignores_case);

}  // namespace rowtap::redis

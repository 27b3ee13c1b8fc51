#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "condition/condition.h"
#include "pipe/transform.h"
#include "rowtap/filter.h"

namespace rowtap {

class OperationSet {
 public:
  static constexpr std::size_t kCount = static_cast<std::size_t>(Operation::kRead) + 1;

  [[nodiscard]] bool has(Operation operation) const noexcept { return !excluded_[static_cast<std::size_t>(operation)]; }
  [[nodiscard]] bool has_all() const noexcept { return excluded_.none(); }
  [[nodiscard]] bool empty() const noexcept { return excluded_.all(); }
  void remove(Operation operation) noexcept { excluded_[static_cast<std::size_t>(operation)] = true; }
  void intersect(const OperationSet& other) noexcept { excluded_ |= other.excluded_; }

 private:
  std::bitset<kCount> excluded_;
};

// What a block says about one column.
struct ColumnSetting {
  enum class Action : std::uint8_t { kKeep, kDrop, kMask, kHash, kRename };

  Action action = Action::kKeep;
  std::string column;
  // The mask, the key of the hash, or the new name.
  std::string argument;
  // A table may lack the column.
  bool optional = false;
  SettingOrigin origin;
};

// `as`
struct TableAlias {
  enum class OnLoss : std::uint8_t { kStop, kSkip, kDeliver };

  // Empty where the table's own is kept.
  std::string database;
  std::string table;
  // The names that it can give.
  TableFilter results;
  // No table that it names comes from another database.
  bool stays_in_database = false;
  OnLoss on_loss = OnLoss::kStop;
  std::string shard_column;
  SettingOrigin origin;
};

// One of those in `match`.
struct MatchPattern {
  std::string text;
  TableFilter filter;
};

// [[pipe.NAME.table]]
struct TableBlock {
  SettingOrigin origin;
  TableFilter match;
  OperationSet operations;
  std::vector<ColumnSetting> columns;
  std::optional<Condition> where;
  SettingOrigin where_origin;
  std::optional<TableAlias> alias;
  std::vector<MatchPattern> patterns;
  // It need not match any table.
  bool is_optional = false;

  [[nodiscard]] bool has_keep_list() const;
  // Whether it holds the values of any column back.
  [[nodiscard]] bool hides() const;
  [[nodiscard]] bool hides(std::string_view column) const;
};

// The blocks that match one table. All of them apply.
struct TableRules {
  std::vector<const TableBlock*> blocks;
  OperationSet operations;
  const TableAlias* alias = nullptr;
  // As the sink sees them.
  std::string database;
  std::string name;
};

struct TransformSettings {
  // The pipe's `include` and `exclude`.
  TableFilter filter;
  OperationSet operations;
  std::vector<TableBlock> blocks;

  // The settings for a server with lower_case_table_names.
  [[nodiscard]] TransformSettings ignoring_case() const;
  // It points into these settings. Throws ErrorKind::kUsage if blocks contradict each other.
  [[nodiscard]] TableRules rules_for(std::string_view database, std::string_view table) const;
};

}  // namespace rowtap

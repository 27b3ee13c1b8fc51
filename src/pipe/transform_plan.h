#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "pipe/transform_settings.h"

namespace rowtap {

// The settings, fitted to one version of a table. It points into them, and not into the table.
struct TransformPlan {
  // Where a column of the result comes from.
  struct Cell {
    // The index in the table; none for the shard's name.
    std::optional<std::size_t> source;
    // A mask or a hash.
    const ColumnSetting* cover = nullptr;
  };
  struct Where {
    RowTest test;
    const SettingOrigin* origin = nullptr;
  };

  // Throws ErrorKind::kUsage if the settings don't fit.
  TransformPlan(const TransformSettings& settings, const Table& table);

  TableRules rules;
  std::vector<Where> conditions;
  // Nothing if the table stays as it is.
  std::optional<Table> result;
  std::vector<Cell> cells;
  // Else rows pass as they are, though names may change.
  bool changes_rows = false;
  // `db.table`
  std::string shard_name;
};

}  // namespace rowtap

#pragma once

#include "rowtap/table.h"

namespace rowtap {

constexpr bool is_text_type(ColumnType type) noexcept {
  return type == ColumnType::kChar || type == ColumnType::kVarChar || type == ColumnType::kText;
}

constexpr bool has_labels(ColumnType type) noexcept { return type == ColumnType::kEnum || type == ColumnType::kSet; }

}  // namespace rowtap

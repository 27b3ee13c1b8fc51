#pragma once

#include <span>
#include <string>
#include <string_view>

#include "rowtap/change.h"
#include "snapshot/table_plan.h"

// Keys as SQL, for the server to compare. A key is the literals of its columns with commas between, and none inside.
namespace rowtap {

std::string literal_of(const Value& value);
// The values of `columns` in `row`, which must hold them.
std::string key_of(Row row, std::span<const std::size_t> columns);

// Conditions on plan.key, in the order of its index. They throw ErrorKind::kState for a key of other columns.
std::string after_key(const TablePlan& plan, std::string_view key);
std::string up_to_key(const TablePlan& plan, std::string_view key);
// ` ORDER BY …`
std::string key_order(const TablePlan& plan);

// A condition on plan.identity.
std::string among_keys(const TablePlan& plan, std::span<const std::string> keys);

}  // namespace rowtap

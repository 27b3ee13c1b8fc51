#pragma once

#include <optional>
#include <string_view>

#include "schema/statement.h"

namespace rowtap {

// The table that an INSERT, REPLACE, UPDATE, DELETE or LOAD DATA names, if it names exactly one to change. Triggers and
// stored functions may change others.
std::optional<ObjectName> dml_target(std::string_view sql, const StatementContext& context);

}  // namespace rowtap

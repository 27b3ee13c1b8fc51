#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "rowtap/table.h"

namespace rowtap {

// Ignores case, as the server does.
std::optional<std::size_t> column_index(const Table& table, std::string_view name);

// For a message: that the table has no such column, and which it has.
std::string lack_of_column(const Table& table, std::string_view name);

}  // namespace rowtap

#pragma once

#include <string>
#include <string_view>

namespace rowtap {

// A UTF-8 name in lower case, as the server folds the names of columns, keys and tables.
std::string lower_name(std::string_view name);

// Equal for names that utf8mb3_general_ci holds equal, which ignores accents too. Savepoints are matched so.
std::string general_ci_key(std::string_view name);

}  // namespace rowtap

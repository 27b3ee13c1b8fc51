#pragma once

#include <cstddef>
#include <string>

#include "inspect/stats.h"

namespace rowtap {

// For people, with at most `top` tables and DDL statements. It holds no control code but line feeds.
std::string stats_text(const LogStats& stats, std::size_t top);

// One line of ASCII.
std::string stats_json(const LogStats& stats);

}  // namespace rowtap

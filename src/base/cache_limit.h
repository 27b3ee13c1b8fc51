#pragma once

#include <cstddef>

namespace rowtap {

// A cache of what was prepared for tables is emptied when it holds more columns than this. It must be above what busy
// servers write to in turn, or every transaction would prepare its tables anew.
inline constexpr std::size_t kMostCachedColumns = 250'000;

}  // namespace rowtap

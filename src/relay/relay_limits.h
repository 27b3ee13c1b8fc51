#pragma once

#include <chrono>
#include <cstdint>

namespace rowtap {

struct RelayLimits {
  // What all pipes have passed is kept for rewinds, while it is within both of these.
  std::chrono::milliseconds keep_for = std::chrono::hours(24);
  std::uint64_t keep_bytes = std::uint64_t{1} << 30;
  // At this size the intake pauses until the slowest pipe moves on.
  std::uint64_t most_bytes = std::uint64_t{64} << 30;
};

}  // namespace rowtap

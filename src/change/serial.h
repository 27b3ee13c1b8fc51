#pragma once

#include <atomic>
#include <cstdint>

namespace rowtap {

// For Table::serial and Transaction::serial. Never zero.
inline std::uint64_t next_serial() noexcept {
  static std::atomic<std::uint64_t> last = 0;
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

}  // namespace rowtap

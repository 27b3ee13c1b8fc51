#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>

namespace rowtap {

// Spaces reads so that they average a number of rows a second.
class Throttle {
 public:
  using Clock = std::chrono::steady_clock;

  // Zero is no limit.
  explicit Throttle(std::uint32_t rows_per_second) noexcept : rate_(rows_per_second) {}

  [[nodiscard]] std::chrono::milliseconds time_to_next_read() const {
    return std::max(std::chrono::milliseconds(0), std::chrono::ceil<std::chrono::milliseconds>(due_ - Clock::now()));
  }

  void count(std::size_t rows) {
    // A pause earns no more credit than this.
    constexpr auto kMostCredit = std::chrono::milliseconds(100);
    if (rate_ == 0) return;
    due_ = std::max(due_, Clock::now() - kMostCredit) + std::chrono::nanoseconds(rows * 1'000'000'000 / rate_);
  }

 private:
  std::uint32_t rate_;
  Clock::time_point due_ = Clock::now();
};

}  // namespace rowtap

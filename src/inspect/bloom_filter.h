#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace rowtap {

// A set of texts in 32 MiB that never misses a member. With 5 million of them it takes about one other text in five
// million for a member; with 20 million, one in 500.
class BloomFilter {
 public:
  void add(std::string_view text) {
    if (bits_.empty()) bits_.resize(kBits);
    for (const std::size_t bit : bits_of(text)) bits_[bit] = true;
  }

  [[nodiscard]] bool may_hold(std::string_view text) const {
    return !bits_.empty() && std::ranges::all_of(bits_of(text), [this](std::size_t bit) { return bits_[bit]; });
  }

 private:
  static constexpr std::size_t kBits = std::size_t{1} << 28;

  static std::array<std::size_t, 8> bits_of(std::string_view text) noexcept {
    const std::uint64_t hash = std::hash<std::string_view>()(text);
    std::array<std::size_t, 8> bits{};
    for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = (hash + i * (hash >> 32 | 1)) % kBits;
    return bits;
  }

  std::vector<bool> bits_;
};

}  // namespace rowtap

#pragma once

#include <cstdint>

namespace rowtap {

// The eight digits of a number below 10^8, one to a byte, the first in the lowest. Each step halves all the parts at
// once, by one multiplication.
inline std::uint64_t eight_digits(std::uint32_t number) noexcept {
  const std::uint64_t fours = number / 10'000 | std::uint64_t{number % 10'000} << 32;
  const std::uint64_t hundreds = fours * 10'486 >> 20 & 0x0000007f'0000007f;
  const std::uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
  const std::uint64_t tens = twos * 103 >> 10 & 0x000f'000f'000f'000f;
  return tens | (twos - tens * 10) << 8;
}

}  // namespace rowtap

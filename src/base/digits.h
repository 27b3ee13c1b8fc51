#pragma once

// Decimal digits, three at a time from a table. Each function returns the end of its text, and may clobber the three
// bytes behind it.

#include <array>
#include <cstdint>
#include <cstring>

namespace rowtap {

// A number's three digits, the first in the lowest byte; above them, how many of the first two are leading zeros.
inline constexpr auto kDigitTriples = [] {
  std::array<std::uint32_t, 1000> triples{};
  for (std::uint32_t n = 0; n < triples.size(); ++n) {
    const std::uint32_t zeros = (n < 10 ? 1 : 0) + (n < 100 ? 1 : 0);
    triples[n] = (n / 100 | n / 10 % 10 << 8 | n % 10 << 16 | zeros << 24) | 0x303030;
  }
  return triples;
}();

inline char* write_three_digits(char* out, std::uint32_t below_1000) noexcept {
  std::memcpy(out, &kDigitTriples[below_1000], 4);
  return out + 3;
}

inline char* write_six_digits(char* out, std::uint32_t below_a_million) noexcept {
  return write_three_digits(write_three_digits(out, below_a_million / 1000), below_a_million % 1000);
}

inline char* write_nine_digits(char* out, std::uint32_t below_a_billion) noexcept {
  return write_six_digits(write_three_digits(out, below_a_billion / 1'000'000), below_a_billion % 1'000'000);
}

// Without leading zeros.
inline char* write_up_to_three_digits(char* out, std::uint32_t below_1000) noexcept {
  const std::uint32_t zeros = kDigitTriples[below_1000] >> 24;
  const std::uint32_t text = kDigitTriples[below_1000] >> (8 * zeros);
  std::memcpy(out, &text, 4);
  return out + 3 - zeros;
}

// It branches on the number of triples, which in a column is easier to predict than the number of digits.
[[gnu::always_inline]] inline char* write_up_to_nine_digits(char* out, std::uint32_t number) noexcept {
  if (number < 1000) return write_up_to_three_digits(out, number);
  if (number < 1'000'000) return write_three_digits(write_up_to_three_digits(out, number / 1000), number % 1000);
  return write_six_digits(write_up_to_three_digits(out, number / 1'000'000), number % 1'000'000);
}

char* write_ten_digits_or_more(char* out, std::uint64_t number) noexcept;

[[gnu::always_inline]] inline char* write_unsigned(char* out, std::uint64_t number) noexcept {
  if (number >= 1'000'000'000) return write_ten_digits_or_more(out, number);
  return write_up_to_nine_digits(out, static_cast<std::uint32_t>(number));
}

[[gnu::always_inline]] inline char* write_signed(char* out, std::int64_t number) noexcept {
  auto magnitude = static_cast<std::uint64_t>(number);
  if (number < 0) {
    *out++ = '-';
    magnitude = 0 - magnitude;
  }
  return write_unsigned(out, magnitude);
}

}  // namespace rowtap

#include "base/digits.h"

#include <gtest/gtest.h>

#include <limits>
#include <random>
#include <string>
#include <vector>

namespace rowtap {
namespace {

// The room is exactly what is promised, so that AddressSanitizer sees one byte too many.
template <typename Number>
void expect_as_the_standard_library(Number number) {
  const std::string expected = std::to_string(number);
  std::vector<char> out(expected.size() + 3);
  char* end = nullptr;
  if constexpr (std::is_signed_v<Number>) {
    end = write_signed(out.data(), number);
  } else {
    end = write_unsigned(out.data(), number);
  }
  EXPECT_EQ(std::string(out.data(), end), expected);
}

void expect_with_each_sign(std::uint64_t bits) {
  expect_as_the_standard_library(bits);
  expect_as_the_standard_library(static_cast<std::int64_t>(bits));
  expect_as_the_standard_library(static_cast<std::int64_t>(0 - bits));
}

TEST(Digits, AreRightAroundEachPowerOfTenAndAtTheLimits) {
  for (std::uint64_t number = 0; number < 2000; ++number) expect_with_each_sign(number);
  std::uint64_t power = 1;
  for (int digits = 1; digits < 20; ++digits) {
    power *= 10;
    for (const std::uint64_t number : {power - 1, power, power + 1}) expect_with_each_sign(number);
  }
  expect_with_each_sign(std::numeric_limits<std::uint64_t>::max());
  expect_with_each_sign(std::uint64_t{1} << 63);
}

TEST(Digits, AreRightForRandomNumbersOfEachLength) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 64'000; ++i) expect_with_each_sign(random() >> i % 64);
}

}  // namespace
}  // namespace rowtap

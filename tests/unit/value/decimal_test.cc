#include "value/decimal.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "rowtap/error.h"
#include "support/hex.h"

namespace rowtap {
namespace {

std::string text_of(unsigned precision, unsigned scale, std::string_view cell) {
  const std::vector<char> exact(cell.begin(), cell.end());
  std::vector<char> out(DecimalLayout::kTextRoom);
  return {out.data(), DecimalLayout(precision, scale).write_text(out.data(), as_bytes({exact.data(), exact.size()}))};
}

// By the way for short columns, where that applies.
std::string quick_text_of(unsigned precision, unsigned scale, std::string_view cell) {
  const DecimalLayout layout(precision, scale);
  if (!layout.is_short()) return text_of(precision, scale, cell);
  std::uint64_t number = 0;
  for (const char byte : cell) number = number << 8 | static_cast<std::uint8_t>(byte);
  std::vector<char> out(DecimalLayout::kTextRoom);
  return {out.data(), layout.write_short_text(out.data(), number)};
}

TEST(Decimal, ReadsCellsAsTheServersShowThem) {
  struct Case {
    unsigned precision, scale;
    std::string_view hex, text;
  };
  for (const Case& c : std::initializer_list<Case>{
           {4, 2, "8000", "0.00"},
           {3, 2, "7ffa", "-0.05"},
           {14, 4, "7ef204c72dfb2d", "-1234567890.1234"},
           {9, 9, "80000001", "0.000000001"},
           {18, 0, "8000000100000000", "1000000000"},
           {38, 38, "87398cd90ca4b67c07398cd90ca4b67c0c", "0.12121212121212121212121212121212121212"},
           {65, 30, "7f439eb1ca484078caf1cb3fd0f8a086fa1cf587f9736ac0f36c9579febe",
            "-12345678901234567890123456789012345.098765432109876543210987654321"},
           // Minus zero, as SELECT shows it from a MyISAM file that holds these bytes.
           {4, 2, "7fff", "-0.00"},
           {2, 2, "7f", "-0.00"},
           {4, 0, "7fff", "0"},
           {20, 0, "7fffffffffffffffff", "0"},
       }) {
    EXPECT_EQ(DecimalLayout(c.precision, c.scale).size(), c.hex.size() / 2) << c.text;
    EXPECT_EQ(text_of(c.precision, c.scale, from_hex(c.hex)), c.text);
    EXPECT_EQ(quick_text_of(c.precision, c.scale, from_hex(c.hex)), c.text);
  }
}

// The format as MySQL's manual describes it.
std::string encode(const std::string& integer, const std::string& fraction, bool negative) {
  std::string cell;
  const auto append_groups = [&cell](const std::string& digits) {
    for (std::size_t at = 0; at < digits.size(); at += 9) {
      const std::string group = digits.substr(at, 9);
      for (std::size_t byte = std::min<std::size_t>((group.size() + 1) / 2, 4); byte-- > 0;) {
        cell += static_cast<char>(std::stoul(group) >> 8 * byte);
      }
    }
  };
  append_groups(integer.substr(0, integer.size() % 9));
  append_groups(integer.substr(integer.size() % 9));
  append_groups(fraction);
  cell[0] ^= '\x80';
  for (char& byte : cell) byte ^= negative ? '\xff' : '\0';
  return cell;
}

TEST(Decimal, ReadsBackRandomNumbersOfEveryLayout) {
  std::mt19937 random(1);
  for (unsigned precision = 1; precision <= 81; ++precision) {
    for (unsigned scale = 0; scale <= precision; ++scale) {
      std::string some(random() % precision, '0');
      some += static_cast<char>('1' + random() % 9);
      while (some.size() < precision) some += static_cast<char>('0' + random() % 10);
      for (const std::string& digits : {some, std::string(precision, '9')}) {
        const std::string integer = digits.substr(0, precision - scale);
        const std::string fraction = digits.substr(precision - scale);
        const bool negative = random() % 2 == 0;
        const std::size_t first = integer.find_first_not_of('0');
        std::string expected = negative ? "-" : "";
        expected += first == std::string::npos ? "0" : integer.substr(first);
        if (scale != 0) expected += "." + fraction;
        ASSERT_EQ(text_of(precision, scale, encode(integer, fraction, negative)), expected);
        ASSERT_EQ(quick_text_of(precision, scale, encode(integer, fraction, negative)), expected);
      }
    }
  }
}

TEST(Decimal, RefusesWhatNoServerWrites) {
  EXPECT_THROW(DecimalLayout(0, 0), Error);
  EXPECT_THROW(DecimalLayout(4, 5), Error);
  EXPECT_THROW(DecimalLayout(82, 0), Error);
  EXPECT_THROW(text_of(4, 2, from_hex("80")), Error);
  for (const auto read : {text_of, quick_text_of}) {
    EXPECT_THROW(read(4, 2, from_hex("e400")), Error);      // 100 in the place of two digits.
    EXPECT_THROW(read(4, 2, from_hex("8064")), Error);      // The same behind the point.
    EXPECT_THROW(read(9, 0, from_hex("bb9aca00")), Error);  // 10^9 in the place of nine.
  }
}

}  // namespace
}  // namespace rowtap

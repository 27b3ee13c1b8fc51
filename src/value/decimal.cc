#include "value/decimal.h"

#include <array>
#include <bit>
#include <cstring>

#include "base/digits.h"
#include "base/fail.h"

namespace rowtap {
namespace {

constexpr unsigned kGroupDigits = 9;
// A column has at most 65 digits, but a number inside JSON may fill all nine groups that the server computes with.
constexpr unsigned kMaxPrecision = 9 * kGroupDigits;
constexpr std::array<std::uint8_t, 10> kBytesForDigits = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
constexpr std::array<std::uint32_t, 10> kPowersOfTen = {1,       10,        100,        1'000,       10'000,
                                                        100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};

// Groups are big-endian. The first bit of the cell is flipped, and a negative number has all its bits flipped too.
class GroupReader {
 public:
  explicit GroupReader(Bytes cell) noexcept
      : next_(cell.data()), negation_(std::to_integer<unsigned>(cell[0]) < 0x80 ? ~0U : 0) {}

  [[nodiscard]] bool negative() const noexcept { return negation_ != 0; }

  // `digits` is 1 to 9.
  std::uint32_t read(unsigned digits) {
    const unsigned bytes = kBytesForDigits[digits];
    const auto byte = [this](unsigned at) { return std::to_integer<std::uint32_t>(next_[at]); };
    // A short group repeats its last byte here, in bits that are shifted out below.
    const std::uint32_t bits = bytes == 4 ? __builtin_bswap32(load<std::uint32_t>(next_))
                                          : byte(0) << 24 | byte(bytes / 2) << 16 | byte(bytes - 1) << 8;
    const std::uint32_t group = (bits ^ negation_ ^ sign_bit_) >> (32 - 8 * bytes);
    if (group >= kPowersOfTen[digits]) [[unlikely]] {
      fail(ErrorKind::kCorrupt, "a DECIMAL value has a group of digits that is out of range");
    }
    sign_bit_ = 0;
    next_ += bytes;
    return group;
  }

 private:
  const std::byte* next_;
  std::uint32_t negation_;
  std::uint32_t sign_bit_ = 1U << 31;
};

// Writes the last `count` of eight digits, 1 to 8, and clobbers the rest of eight bytes.
char* write_last(char* out, std::uint64_t digits, unsigned count) noexcept {
  const std::uint64_t text = (digits | 0x3030303030303030) >> (64 - 8 * count);
  std::memcpy(out, &text, sizeof text);
  return out + count;
}

char* write_nine(char* out, std::uint32_t group) noexcept {
  *out = static_cast<char>('0' + group / 100'000'000);
  return write_last(out + 1, eight_digits(group % 100'000'000), 8);
}

char* write_unpadded(char* out, std::uint32_t group) noexcept {
  if (group >= 100'000'000) return write_nine(out, group);
  // Counted apart from the conversion, so that what is written next needn't wait for it. 1233 / 4096 is log10(2).
  const unsigned about = std::bit_width(group | 1) * 1233 >> 12;
  return write_last(out, eight_digits(group), about + ((group | 1) >= kPowersOfTen[about] ? 1 : 0));
}

}  // namespace

DecimalLayout::DecimalLayout(unsigned precision, unsigned scale) {
  if (precision == 0 || precision > kMaxPrecision || scale > precision) {
    fail(ErrorKind::kCorrupt, "there is no such type as DECIMAL({},{})", precision, scale);
  }
  leading_digits_ = (precision - scale) % kGroupDigits;
  integer_groups_ = (precision - scale) / kGroupDigits;
  fraction_groups_ = scale / kGroupDigits;
  trailing_digits_ = scale % kGroupDigits;
  size_ =
      kBytesForDigits[leading_digits_] + 4 * (integer_groups_ + fraction_groups_) + kBytesForDigits[trailing_digits_];
}

[[gnu::flatten]] char* DecimalLayout::write_text(char* out, Bytes cell) const {
  if (cell.size() < size_ || cell.empty()) [[unlikely]] {
    fail(ErrorKind::kCorrupt, "a DECIMAL value has {} bytes where its type needs {}", cell.size(), size_);
  }
  GroupReader groups(cell);
  std::uint32_t first = leading_digits_ != 0 ? groups.read(leading_digits_) : 0;
  unsigned integer_groups = integer_groups_;
  for (; first == 0 && integer_groups != 0; --integer_groups) first = groups.read(kGroupDigits);

  // The servers show a stored minus zero with its sign only if it has a fraction.
  const bool has_fraction = (fraction_groups_ | trailing_digits_) != 0;
  *out = '-';
  out += groups.negative() && (first != 0 || has_fraction) ? 1 : 0;
  out = write_unpadded(out, first);
  for (; integer_groups != 0; --integer_groups) out = write_nine(out, groups.read(kGroupDigits));
  if (!has_fraction) return out;

  *out++ = '.';
  for (unsigned left = fraction_groups_; left != 0; --left) out = write_nine(out, groups.read(kGroupDigits));
  if (trailing_digits_ == 0) return out;
  return write_last(out, eight_digits(groups.read(trailing_digits_)), trailing_digits_);
}

}  // namespace rowtap

#include "value/decimal.h"

#include <array>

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

void require_group(std::uint64_t group, unsigned digits) {
  if (group >= kPowersOfTen[digits]) [[unlikely]] {
    fail(ErrorKind::kCorrupt, "a DECIMAL value has a group of digits that is out of range");
  }
}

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
    require_group(group, digits);
    sign_bit_ = 0;
    next_ += bytes;
    return group;
  }

 private:
  const std::byte* next_;
  std::uint32_t negation_;
  std::uint32_t sign_bit_ = 1U << 31;
};

// With zeros in front up to `digits`, which is 1 to 9. It may clobber the rest of ten bytes.
[[gnu::always_inline]] inline char* write_padded(char* out, std::uint32_t group, unsigned digits) noexcept {
  if (digits <= 3) {
    write_three_digits(out, group * kPowersOfTen[3 - digits]);
  } else {
    write_nine_digits(out, group * kPowersOfTen[kGroupDigits - digits]);
  }
  return out + digits;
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
  out = write_up_to_nine_digits(out, first);
  for (; integer_groups != 0; --integer_groups) out = write_nine_digits(out, groups.read(kGroupDigits));
  if (!has_fraction) return out;

  *out++ = '.';
  for (unsigned left = fraction_groups_; left != 0; --left) out = write_nine_digits(out, groups.read(kGroupDigits));
  if (trailing_digits_ == 0) return out;
  return write_padded(out, groups.read(trailing_digits_), trailing_digits_);
}

char* DecimalLayout::write_short_text(char* out, std::uint64_t cell) const {
  const std::uint64_t sign_bit = std::uint64_t{1} << (8 * size_ - 1);
  const bool negative = (cell & sign_bit) == 0;
  const std::uint64_t magnitude = (negative ? ~cell : cell) & (sign_bit - 1);
  const unsigned fraction_bits = 8 * kBytesForDigits[trailing_digits_];
  const std::uint64_t fraction = magnitude & ((std::uint64_t{1} << fraction_bits) - 1);
  const std::uint64_t groups = magnitude >> fraction_bits;
  const std::uint64_t leading = groups >> (32 * integer_groups_);
  const std::uint64_t group = groups - (leading << (32 * integer_groups_));
  require_group(leading, leading_digits_);
  require_group(group, kGroupDigits);
  require_group(fraction, trailing_digits_);

  if (negative && (groups != 0 || trailing_digits_ != 0)) *out++ = '-';
  out = write_unsigned(out, leading * kPowersOfTen[kGroupDigits * integer_groups_] + group);
  if (trailing_digits_ == 0) return out;
  *out++ = '.';
  return write_padded(out, static_cast<std::uint32_t>(fraction), trailing_digits_);
}

}  // namespace rowtap

#include "value/json_scalar.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>

#include "base/base64.h"
#include "base/byte_reader.h"
#include "base/fail.h"
#include "value/decimal.h"

namespace rowtap {
namespace {

enum SqlType : std::uint8_t { kTimestamp = 7, kDate = 10, kTime = 11, kDatetime = 12, kDecimal = 246 };

char* write_text(char* out, std::string_view text) { return std::copy(text.begin(), text.end(), out); }

// With zeros in front up to `width` digits. `number` has at most six.
char* write_padded(char* out, std::uint64_t number, int width) {
  for (std::uint64_t limit = 10; --width > 0; limit *= 10) {
    if (number < limit) *out++ = '0';
  }
  return std::to_chars(out, out + 6, number).ptr;
}

// The fewest digits that read back as the same positive double; it is d.ddd times ten to the `exponent`.
class ShortestDigits {
 public:
  explicit ShortestDigits(double number) noexcept {
    char* const end = std::to_chars(text_.begin(), text_.end(), number, std::chars_format::scientific).ptr;
    char* const e = end[-4] == 'e' ? end - 4 : end - 5;  // The exponent has a sign and two or three digits.
    std::from_chars(e[1] == '+' ? e + 2 : e + 1, end, exponent_);
    text_[1] = text_[0];  // Over the point, or over the `e` after a single digit.
    count_ = std::max<std::size_t>(e - &text_[1], 1);
  }

  [[nodiscard]] std::string_view digits() const noexcept { return {&text_[1], count_}; }
  [[nodiscard]] int exponent() const noexcept { return exponent_; }

 private:
  std::array<char, 32> text_{};
  std::size_t count_ = 0;
  int exponent_ = 0;
};

void append_decimal(Buffer& out, Bytes bytes) {
  ByteReader reader(bytes);
  const unsigned precision = reader.u8();
  const DecimalLayout layout(precision, reader.u8());
  if (reader.remaining() != layout.size()) fail(ErrorKind::kCorrupt, "a DECIMAL in a JSON document has the wrong size");
  out.commit(layout.write_text(out.reserve(DecimalLayout::kTextRoom), reader.rest()));
}

// One signed 64-bit number. From the low end: 24 bits of microseconds, 6 of seconds, 6 of minutes, then the hours of a
// TIME; or 5 bits of hours, 5 of days, and year * 13 + month.
void append_temporal(Buffer& out, SqlType type, Bytes bytes) {
  if (bytes.size() != 8) fail(ErrorKind::kCorrupt, "a date or time in a JSON document has the wrong size");
  const auto stored = load<std::uint64_t>(bytes.data());
  const bool negative = stored >> 63 != 0;
  const std::uint64_t packed = negative ? -stored : stored;
  const std::uint64_t microsecond = packed & 0xffffff;
  const std::uint64_t second = packed >> 24 & 63;
  const std::uint64_t minute = packed >> 30 & 63;
  const std::uint64_t hour = type == kTime ? packed >> 36 : packed >> 36 & 31;
  const std::uint64_t year = (packed >> 46) / 13;
  if (microsecond > 999'999 || second > 59 || minute > 59 ||
      (type == kTime ? hour > 1023 : negative || hour > 23 || year > 9999)) {
    fail(ErrorKind::kCorrupt, "a date or time in a JSON document is out of range");
  }
  char* end = write_text(out.reserve(32), negative ? "\"-" : "\"");
  const auto write_field = [&end](std::string_view separator, std::uint64_t number, int width) {
    end = write_padded(write_text(end, separator), number, width);
  };
  if (type != kTime) {
    write_field("", year, 4);
    write_field("-", (packed >> 46) % 13, 2);
    write_field("-", packed >> 41 & 31, 2);
  }
  if (type != kDate) {
    write_field(type == kTime ? "" : " ", hour, 2);
    write_field(":", minute, 2);
    write_field(":", second, 2);
    write_field(".", microsecond, 6);
  }
  out.commit(write_text(end, "\""));
}

void append_base64(Buffer& out, std::uint8_t sql_type, Bytes bytes) {
  constexpr std::size_t kLineBytes = 57;
  out.append("\"base64:type");
  out.commit(write_padded(out.reserve(6), sql_type, 1));
  out.push_back(':');
  while (!bytes.empty()) {
    const Bytes line = bytes.first(std::min(bytes.size(), kLineBytes));
    out.commit(write_base64(out.reserve(base64_size(line.size())), line));
    bytes = bytes.subspan(line.size());
    if (!bytes.empty()) out.append("\\n");
  }
  out.push_back('"');
}

}  // namespace

void append_json_double(Buffer& out, double number, ServerVersion server) {
  constexpr int kPlainPlaces = 15;  // How far from the point a number may start and still go without an exponent.
  if (!std::isfinite(number)) fail(ErrorKind::kCorrupt, "a number in a JSON document is not finite");
  const ShortestDigits shortest(std::abs(number));
  const std::string_view digits = shortest.digits();
  const int count = static_cast<int>(digits.size());
  const int whole = shortest.exponent() + 1;  // Places before the point.

  char* end = out.reserve(40);
  if (std::signbit(number)) *end++ = '-';
  if (whole > 0 && whole < count) {
    end = write_text(write_text(write_text(end, digits.substr(0, whole)), "."), digits.substr(whole));
  } else if (whole > 0 && whole <= kPlainPlaces) {
    end = std::fill_n(write_text(end, digits), whole - count, '0');
    if (server.is_mysql_from(80004)) end = write_text(end, ".0");
  } else if (whole <= 0 && whole > -kPlainPlaces) {
    end = write_text(std::fill_n(write_text(end, "0."), -whole, '0'), digits);
  } else {
    *end++ = digits.front();
    if (count > 1) end = write_text(write_text(end, "."), digits.substr(1));
    *end++ = 'e';
    end = std::to_chars(end, end + 4, shortest.exponent()).ptr;
  }
  out.commit(end);
}

void append_json_opaque(Buffer& out, std::uint8_t sql_type, Bytes bytes) {
  switch (sql_type) {
    case kDecimal:
      return append_decimal(out, bytes);
    case kTimestamp:
    case kDate:
    case kTime:
    case kDatetime:
      return append_temporal(out, static_cast<SqlType>(sql_type), bytes);
    default:
      return append_base64(out, sql_type, bytes);
  }
}

}  // namespace rowtap

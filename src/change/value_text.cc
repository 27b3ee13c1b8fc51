#include "change/value_text.h"

#include <fmt/compile.h>

#include <array>
#include <cmath>
#include <cstring>

namespace rowtap {
namespace {

constexpr auto kDigitPairs = [] {
  std::array<char, 200> pairs{};
  for (std::size_t i = 0; i < 100; ++i) {
    pairs[2 * i] = static_cast<char>('0' + i / 10);
    pairs[2 * i + 1] = static_cast<char>('0' + i % 10);
  }
  return pairs;
}();

char* write_pair(char* out, std::uint64_t below_100) noexcept {
  std::memcpy(out, &kDigitPairs[2 * below_100], 2);
  return out + 2;
}

// Everything behind the hours.
char* write_minutes(char* out, unsigned minute, unsigned second, unsigned microsecond, unsigned scale) noexcept {
  *out++ = ':';
  out = write_pair(out, minute);
  *out++ = ':';
  out = write_pair(out, second);
  if (scale == 0) return out;
  *out++ = '.';
  write_six_digits(out, microsecond % 1'000'000);
  return out + scale;
}

// A VECTOR alone can hold what is not finite.
void append_vector(Buffer& out, Bytes floats) {
  out.push_back('[');
  for (std::size_t at = 0; at + sizeof(float) <= floats.size(); at += sizeof(float)) {
    if (at > 0) out.push_back(',');
    const auto number = load<float>(&floats[at]);
    if (std::isfinite(number)) {
      out.commit(write_float(out.reserve(kScalarTextRoom), number));
    } else if (std::isnan(number)) {
      out.append("NaN");
    } else {
      out.append(number < 0 ? "-Infinity" : "Infinity");
    }
  }
  out.push_back(']');
}

}  // namespace

char* write_float(char* out, float number) noexcept { return fmt::format_to(out, FMT_COMPILE("{}"), number); }

char* write_double(char* out, double number) noexcept { return fmt::format_to(out, FMT_COMPILE("{}"), number); }

char* write_date(char* out, const DateTime& date) noexcept {
  out = write_pair(write_pair(out, date.year / 100 % 100), date.year % 100);
  *out++ = '-';
  out = write_pair(out, date.month);
  *out++ = '-';
  return write_pair(out, date.day);
}

char* write_date_time(char* out, const DateTime& time, unsigned scale, char separator) noexcept {
  out = write_date(out, time);
  *out++ = separator;
  return write_minutes(write_pair(out, time.hour), time.minute, time.second, time.microsecond, scale);
}

char* write_time(char* out, std::chrono::microseconds time, unsigned scale) noexcept {
  const std::chrono::hh_mm_ss parts(time);
  if (parts.is_negative()) *out++ = '-';
  const auto hours = static_cast<std::uint64_t>(parts.hours().count());
  out = hours < 100 ? write_pair(out, hours) : write_unsigned(out, hours);
  return write_minutes(out, static_cast<unsigned>(parts.minutes().count()),
                       static_cast<unsigned>(parts.seconds().count()),
                       static_cast<unsigned>(parts.subseconds().count()), scale);
}

char* write_timestamp(char* out, Timestamp time, unsigned scale) noexcept {
  DateTime civil;
  if (time != Timestamp()) {
    const auto midnight = std::chrono::floor<std::chrono::days>(time);
    const std::chrono::year_month_day date(midnight);
    const auto micros = static_cast<std::uint64_t>((time - midnight).count());
    const auto seconds = static_cast<std::uint32_t>(micros / 1'000'000);
    civil = {static_cast<std::uint16_t>(static_cast<int>(date.year())),
             static_cast<std::uint8_t>(static_cast<unsigned>(date.month())),
             static_cast<std::uint8_t>(static_cast<unsigned>(date.day())),
             static_cast<std::uint8_t>(seconds / 3600),
             static_cast<std::uint8_t>(seconds / 60 % 60),
             static_cast<std::uint8_t>(seconds % 60),
             static_cast<std::uint32_t>(micros % 1'000'000)};
  }
  out = write_date_time(out, civil, scale, 'T');
  *out++ = 'Z';
  return out;
}

void append_plain_text(Buffer& out, const Value& value) {
  using enum Value::Kind;
  char* const next = out.reserve(kScalarTextRoom);
  switch (value.kind()) {
    case kAbsent:
    case kNull:
      return;
    case kSigned:
      return out.commit(write_signed(next, value.as_signed()));
    case kUnsigned:
      return out.commit(write_unsigned(next, value.as_unsigned()));
    case kFloat:
      return out.commit(write_float(next, value.as_float()));
    case kDouble:
      return out.commit(write_double(next, value.as_double()));
    case kDate:
      return out.commit(write_date(next, value.as_date_time()));
    case kDateTime:
      return out.commit(write_date_time(next, value.as_date_time(), value.scale()));
    case kTime:
      return out.commit(write_time(next, value.as_time(), value.scale()));
    case kTimestamp:
      return out.commit(write_timestamp(next, value.as_timestamp(), value.scale()));
    case kDecimal:
    case kText:
    case kEnum:
    case kSet:
    case kJson:
      return out.append(value.as_text());
    case kBytes:
      return out.append(value.as_bytes());
    case kVector:
      return append_vector(out, value.as_bytes());
  }
}

}  // namespace rowtap

#include "change/value_text.h"

#include <fmt/compile.h>

#include <array>
#include <charconv>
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
  write_pair(write_pair(write_pair(out, microsecond / 10000), microsecond / 100 % 100), microsecond % 100);
  return out + scale;
}

}  // namespace

char* write_unsigned(char* out, std::uint64_t number) noexcept {
  return std::to_chars(out, out + kScalarTextRoom, number).ptr;
}

char* write_signed(char* out, std::int64_t number) noexcept {
  return std::to_chars(out, out + kScalarTextRoom, number).ptr;
}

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
  out = hours < 100 ? write_pair(out, hours) : std::to_chars(out, out + 20, hours).ptr;
  return write_minutes(out, static_cast<unsigned>(parts.minutes().count()),
                       static_cast<unsigned>(parts.seconds().count()),
                       static_cast<unsigned>(parts.subseconds().count()), scale);
}

char* write_timestamp(char* out, Timestamp time, unsigned scale) noexcept {
  DateTime civil;
  if (time != Timestamp()) {
    const auto midnight = std::chrono::floor<std::chrono::days>(time);
    const std::chrono::year_month_day date(midnight);
    const std::chrono::hh_mm_ss clock(time - midnight);
    civil = {static_cast<std::uint16_t>(static_cast<int>(date.year())),
             static_cast<std::uint8_t>(static_cast<unsigned>(date.month())),
             static_cast<std::uint8_t>(static_cast<unsigned>(date.day())),
             static_cast<std::uint8_t>(clock.hours().count()),
             static_cast<std::uint8_t>(clock.minutes().count()),
             static_cast<std::uint8_t>(clock.seconds().count()),
             static_cast<std::uint32_t>(clock.subseconds().count())};
  }
  out = write_date_time(out, civil, scale, 'T');
  *out++ = 'Z';
  return out;
}

}  // namespace rowtap

#include "base/time_text.h"

#include <array>
#include <charconv>
#include <cstdlib>
#include <ctime>
#include <string>

#include "base/fail.h"
#include "base/words.h"

namespace rowtap {
namespace {

constexpr std::int64_t kMicrosPerSecond = 1'000'000;
constexpr std::int64_t kSecondsPerDay = 86'400;
constexpr std::int64_t kLongestMicros = kSecondsPerDay * 36'500 * kMicrosPerSecond;
constexpr std::string_view kDigits = "0123456789";

// A cursor over lower-cased text without blanks at its ends.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  std::string_view take_any(std::string_view set) {
    const std::string_view run = rest_.substr(0, rest_.find_first_not_of(set));
    rest_.remove_prefix(run.size());
    return run;
  }
  std::string_view digits() { return take_any(kDigits); }
  std::string_view letters() { return take_any("abcdefghijklmnopqrstuvwxyz"); }
  bool blanks() { return !take_any(" \t").empty(); }

  [[nodiscard]] bool at_digit() const { return !done() && kDigits.find(rest_.front()) != std::string_view::npos; }
  [[nodiscard]] bool done() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

std::string normalized(std::string_view text) { return option_spelling(without_blanks(text)); }

// -1 unless there are one or two digits.
int small_number(std::string_view digits) {
  int value = -1;
  if (digits.size() <= 2) std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

// The millionths that the digits behind a decimal point stand for.
std::int64_t millionths(std::string_view fraction) {
  std::int64_t value = 0;
  for (std::size_t i = 0; i < 6; ++i) value = value * 10 + (i < fraction.size() ? fraction[i] - '0' : 0);
  return value;
}

// Zero for a word that is no unit.
std::int64_t unit_millis(std::string_view word) {
  struct Unit {
    std::string_view letter, abbreviation, name;
    std::int64_t millis;
  };
  constexpr std::array<Unit, 6> kUnits{{{"ms", "msec", "millisecond", 1},
                                        {"s", "sec", "second", 1000},
                                        {"m", "min", "minute", 60'000},
                                        {"h", "hr", "hour", 3'600'000},
                                        {"d", "day", "day", 86'400'000},
                                        {"w", "wk", "week", 604'800'000}}};
  const std::string_view singular = word.ends_with('s') ? word.substr(0, word.size() - 1) : word;
  for (const Unit& unit : kUnits) {
    if (word == unit.letter || singular == unit.abbreviation || singular == unit.name) return unit.millis;
  }
  return 0;
}

// The microseconds in a run of numbers with units.
std::optional<std::int64_t> read_span(std::string_view text) {
  Scanner scanner(text);
  std::int64_t total = 0;
  do {
    const std::string_view whole = scanner.digits();
    const std::string_view fraction = scanner.take(".") ? scanner.digits() : "";
    scanner.blanks();
    const std::int64_t unit = unit_millis(scanner.letters()) * 1000;
    scanner.blanks();
    std::int64_t count = 0;
    if (unit == 0 || std::from_chars(whole.data(), whole.data() + whole.size(), count).ec != std::errc{}) return {};
    if (count > (kLongestMicros - total) / unit) return {};
    total += count * unit + millionths(fraction) * (unit / 1000) / 1000;
  } while (!scanner.done());
  return total;
}

[[noreturn]] void refuse(std::string_view text, std::string_view reason) {
  fail(ErrorKind::kUsage,
       "'{}' is not a valid time: {}; write it like '2021-04-20 08:05:00', '2021-04-20T08:05:00+02:00' or '10m ago'",
       text, reason);
}

// Seconds east of UTC.
std::int64_t local_offset_at(std::int64_t seconds) {
  const auto instant = static_cast<std::time_t>(seconds);
  std::tm fields{};
  ::localtime_r(&instant, &fields);
  return fields.tm_gmtoff;
}

std::string offset_text(std::int64_t offset) {
  return fmt::format("{}{:02}:{:02}", offset < 0 ? '-' : '+', std::abs(offset) / 3600, std::abs(offset) / 60 % 60);
}

// The offset at which local clocks showed `wall`, which is that reading taken as UTC. A day starts at its first
// instant, even where the clocks change at midnight.
std::int64_t local_offset_of(std::int64_t wall, bool starts_day, std::string_view text) {
  const std::int64_t before = local_offset_at(wall - kSecondsPerDay);
  const std::int64_t after = local_offset_at(wall + kSecondsPerDay);
  const bool before_fits = local_offset_at(wall - before) == before;
  const bool after_fits = local_offset_at(wall - after) == after;
  if (before == after || before_fits != after_fits) return before_fits ? before : after;
  if (starts_day) return before;
  fail(ErrorKind::kUsage, "'{}' {} in the local time zone, because the clocks change then; add {} or {} to choose",
       text, before_fits ? "happens twice" : "does not exist", offset_text(before), offset_text(after));
}

// Microseconds since midnight.
std::int64_t read_clock(Scanner& scanner, std::string_view text) {
  int hour = small_number(scanner.digits());
  const int minute = scanner.take(":") ? small_number(scanner.digits()) : -1;
  const bool has_seconds = scanner.take(":");
  const int second = has_seconds ? small_number(scanner.digits()) : 0;
  const bool has_fraction = has_seconds && (scanner.take(".") || scanner.take(","));
  const std::int64_t micros = has_fraction ? millionths(scanner.digits()) : 0;
  scanner.blanks();
  if (const bool afternoon = scanner.take("pm"); afternoon || scanner.take("am")) {
    hour = hour >= 1 && hour <= 12 ? hour % 12 + (afternoon ? 12 : 0) : -1;
  }
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 59) {
    refuse(text, "the time of day must be from 00:00 to 23:59:59");
  }
  return (hour * 3600 + minute * 60 + second) * kMicrosPerSecond + micros;
}

// Seconds east of UTC, if the text names a zone.
std::optional<std::int64_t> read_zone(Scanner& scanner, std::string_view text) {
  scanner.blanks();
  const bool utc = scanner.take("z") || scanner.take("utc") || scanner.take("gmt");
  const bool west = scanner.take("-");
  if (!west && !scanner.take("+")) return utc ? std::optional<std::int64_t>(0) : std::nullopt;
  const std::string_view digits = scanner.digits();
  const bool joined = digits.size() == 4;
  const int hours = small_number(joined ? digits.substr(0, 2) : digits);
  const int minutes = joined ? small_number(digits.substr(2)) : scanner.take(":") ? small_number(scanner.digits()) : 0;
  if (hours < 0 || hours > 14 || minutes < 0 || minutes > 59) refuse(text, "the offset must be from -14:00 to +14:00");
  return (hours * 3600 + minutes * 60) * (west ? -1 : 1);
}

struct ClockAndZone {
  std::optional<std::int64_t> clock_micros;
  std::optional<std::int64_t> offset;
};

// Reads all that follows the day.
ClockAndZone read_rest(Scanner& scanner, std::string_view text) {
  ClockAndZone rest;
  scanner.blanks();
  if (scanner.at_digit()) rest.clock_micros = read_clock(scanner, text);
  rest.offset = read_zone(scanner, text);
  if (!scanner.done()) refuse(text, "only a time of day and then Z, UTC or an offset may follow the date");
  return rest;
}

std::int64_t instant(std::int64_t day, const ClockAndZone& rest, std::string_view text) {
  const std::int64_t wall = day * kSecondsPerDay * kMicrosPerSecond + rest.clock_micros.value_or(0);
  const std::int64_t offset =
      rest.offset ? *rest.offset : local_offset_of(wall / kMicrosPerSecond, !rest.clock_micros, text);
  return wall - offset * kMicrosPerSecond;
}

std::optional<std::int64_t> read_named_day(Scanner scanner, std::int64_t now_micros, std::string_view text) {
  const bool yesterday = scanner.take("yesterday");
  if (!(yesterday || scanner.take("today")) || !(scanner.done() || scanner.blanks())) return {};
  const ClockAndZone rest = read_rest(scanner, text);
  const std::int64_t now = now_micros / kMicrosPerSecond;
  const std::int64_t today = (now + rest.offset.value_or(local_offset_at(now))) / kSecondsPerDay;
  return instant(yesterday ? today - 1 : today, rest, text);
}

std::optional<std::int64_t> read_date(Scanner scanner, std::string_view text) {
  const std::string_view year = scanner.digits();
  const std::string_view separator = scanner.take_any("-/.:");
  const int month = small_number(scanner.digits());
  if (year.empty() || separator.size() != 1 || month < 0) return {};
  if (separator == ":") {
    if (year.size() <= 2) refuse(text, "it needs a date, or 'today' before it");
    return {};
  }
  if (!scanner.take(separator)) return {};
  const std::string_view day = scanner.digits();
  const bool ends = scanner.done();
  if (day.empty() || !(ends || scanner.blanks() || (scanner.take("t") && scanner.at_digit()))) return {};
  if (scanner.take(",")) return {};  // A list of MariaDB GTIDs.
  if (year.size() != 4 || day.size() > 2) {
    if (separator == "-" && (ends || !scanner.at_digit())) return {};  // A MariaDB GTID.
    refuse(text, "the date must be year, month, day, with four digits for the year");
  }
  const std::chrono::year_month_day date{
      std::chrono::year(small_number(year.substr(0, 2)) * 100 + small_number(year.substr(2))),
      std::chrono::month(static_cast<unsigned>(month)), std::chrono::day(static_cast<unsigned>(small_number(day)))};
  if (!date.ok()) refuse(text, "there is no such day");
  return instant(std::chrono::sys_days(date).time_since_epoch().count(), read_rest(scanner, text), text);
}

}  // namespace

std::optional<std::int64_t> parse_time(std::string_view text, std::int64_t now_micros) {
  const std::string lower = normalized(text);
  if (lower.ends_with(" ago")) {
    const auto span = read_span(std::string_view(lower).substr(0, lower.size() - 3));
    if (!span) refuse(text, "before 'ago' come numbers with the units s, m, h, d or w, up to 100 years");
    return now_micros - *span;
  }
  if (read_span(lower)) refuse(text, "a span of time needs 'ago' behind it");
  ::tzset();
  if (const auto time = read_named_day(Scanner(lower), now_micros, text)) return time;
  return read_date(Scanner(lower), text);
}

std::chrono::milliseconds parse_duration(std::string_view text) {
  std::string lower = normalized(text);
  if (lower.find_first_not_of("0123456789.") == std::string::npos) lower += 's';
  const auto span = read_span(lower);
  if (!span) fail(ErrorKind::kUsage, "'{}' is not a duration; write it like 500ms, 30s, 5m, 2h or 1d", text);
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::microseconds(*span));
}

}  // namespace rowtap

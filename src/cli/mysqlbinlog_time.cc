#include "cli/mysqlbinlog_time.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <chrono>
#include <ctime>

#include "base/parse_number.h"
#include "base/words.h"

namespace rowtap::cli {
namespace {

constexpr std::string_view kDigits = "0123456789";

enum Part : std::size_t { kYear, kMonth, kDay, kHour, kMinute, kSecond, kPartCount };
using Parts = std::array<unsigned, kPartCount>;

std::string_view take_front(std::string_view& text, std::size_t count) {
  const std::string_view front = text.substr(0, count);
  text.remove_prefix(front.size());
  return front;
}

// A blank or a T may stand only between the date and the time.
void skip_separator(std::string_view& text, bool follows_date) {
  if (follows_date && text.starts_with('T')) return text.remove_prefix(1);
  const auto separates = [follows_date](unsigned char letter) {
    return std::ispunct(letter) != 0 || (follows_date && std::isspace(letter) != 0);
  };
  text.remove_prefix(std::ranges::find_if_not(text, separates) - text.begin());
}

std::optional<Parts> read_parts(std::string_view text) {
  const std::size_t run = std::min(text.find_first_not_of("0123456789T"), text.size());
  const bool is_compact = run == text.size() || text[run] == '.';
  const std::size_t compact_year_digits = run == 4 || run == 8 || run >= 14 ? 4 : 2;
  Parts parts{};
  bool has_short_year = false;
  std::size_t count = 0;
  for (; count < kPartCount && !text.empty(); ++count) {
    const std::size_t most = !is_compact ? text.size() : count == kYear ? compact_year_digits : 2;
    const std::string_view digits = take_front(text, std::min(text.find_first_not_of(kDigits), most));
    const std::optional<unsigned> number = parse_number<unsigned>(digits);
    if (!number) return std::nullopt;
    parts[count] = *number;
    if (count == kYear) has_short_year = digits.size() == 2;
    if (count != kSecond) skip_separator(text, count == kDay);
  }
  if (text.starts_with('.')) take_front(text, text.find_first_not_of(kDigits, 1));
  if (count <= kHour || !text.empty()) return std::nullopt;
  if (has_short_year && parts != Parts{}) parts[kYear] += parts[kYear] < 70 ? 2000 : 1900;
  return parts;
}

std::int64_t zone_offset_at(std::time_t instant) {
  std::tm local{};
  ::localtime_r(&instant, &local);
  return local.tm_gmtoff;
}

// A time that the clocks show twice has today's offset; one that they skip is the moment when they do.
std::int64_t instant_of(std::int64_t clock_seconds) {
  constexpr std::int64_t kDaySeconds = 86'400;
  for (const std::time_t sample : {std::time(nullptr), clock_seconds - kDaySeconds}) {
    const std::int64_t offset = zone_offset_at(sample);
    if (zone_offset_at(clock_seconds - offset) == offset) return clock_seconds - offset;
  }
  std::int64_t instant = clock_seconds - zone_offset_at(clock_seconds + kDaySeconds);
  while (instant + zone_offset_at(instant) < clock_seconds) ++instant;
  return instant;
}

}  // namespace

std::optional<std::uint64_t> parse_mysqlbinlog_time(std::string_view text) {
  const std::optional<Parts> parts = read_parts(without_blanks(text));
  if (!parts) return std::nullopt;
  if (*parts == Parts{}) return 0;
  const auto [year, month, day, hour, minute, second] = *parts;
  if (year > 9999 || month > 12 || day > 31 || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  const auto date = std::chrono::year(static_cast<int>(year)) / std::chrono::month(month) / std::chrono::day(day);
  if (!date.ok()) return std::nullopt;
  if (year > 3000) return 0;
  const std::chrono::seconds midnight = std::chrono::sys_days(date).time_since_epoch();
  return std::max<std::int64_t>(instant_of(midnight.count() + hour * 3600 + minute * 60 + second), 0);
}

}  // namespace rowtap::cli

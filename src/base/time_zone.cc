#include "base/time_zone.h"

#include <cctz/time_zone.h>

#include <string>

#include "base/parse_number.h"

namespace rowtap {
namespace {

std::optional<int> number_up_to(int most, std::string_view digits) {
  const std::optional<int> number = parse_number<int>(digits);
  return number >= 0 && number <= most ? number : std::nullopt;
}

// +8, +08:00 or -0330, also behind GMT or UTC as Java writes it.
std::optional<std::chrono::minutes> offset_of(std::string_view text) {
  if (text.starts_with("GMT") || text.starts_with("UTC")) text.remove_prefix(3);
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  const int sign = text.front() == '-' ? -1 : 1;
  text.remove_prefix(1);
  std::optional<int> minutes = 0;
  if (text.size() > 2) {
    minutes = number_up_to(59, text.substr(text.size() - 2));
    text.remove_suffix(text[text.size() - 3] == ':' ? 3 : 2);
  }
  const std::optional<int> hours = number_up_to(18, text);
  if (!hours || !minutes) return std::nullopt;
  return std::chrono::minutes(sign * (*hours * 60 + *minutes));
}

}  // namespace

struct TimeZone::Rules {
  cctz::time_zone zone;
};

std::optional<TimeZone> TimeZone::find(std::string_view name) {
  cctz::time_zone zone;
  if (name == "local") {
    zone = cctz::local_time_zone();
  } else if (const auto offset = offset_of(name)) {
    zone = cctz::fixed_time_zone(*offset);
  } else if (name.empty() || name.starts_with('/') || name.find_first_of(".:") != std::string_view::npos ||
             !cctz::load_time_zone(std::string(name), &zone)) {
    // The library would take a path too.
    return std::nullopt;
  }
  TimeZone found;
  found.rules_ = std::make_shared<const Rules>(Rules{zone});
  return found;
}

DateTime TimeZone::local_time(Timestamp time) const {
  const auto second = std::chrono::floor<cctz::seconds>(time);
  const cctz::civil_second civil =
      rules_ ? rules_->zone.lookup(second).cs : cctz::civil_second() + second.time_since_epoch().count();
  const auto byte = [](int part) { return static_cast<std::uint8_t>(part); };
  return {static_cast<std::uint16_t>(civil.year()),
          byte(civil.month()),
          byte(civil.day()),
          byte(civil.hour()),
          byte(civil.minute()),
          byte(civil.second()),
          static_cast<std::uint32_t>((time - second).count())};
}

}  // namespace rowtap

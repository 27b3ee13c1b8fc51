#include "base/time_zone.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <string>

namespace rowtap {
namespace {

// +08:00
std::optional<cctz::seconds> read_offset(std::string_view text) {
  if (text.size() != 6 || (text[0] != '+' && text[0] != '-') || text[3] != ':') return std::nullopt;
  const auto number = [&](std::size_t at) {
    const bool is_digits = std::ranges::all_of(text.substr(at, 2), [](char c) { return c >= '0' && c <= '9'; });
    return is_digits ? (text[at] - '0') * 10 + (text[at + 1] - '0') : 99;
  };
  if (number(1) > 18 || number(4) > 59) return std::nullopt;
  return cctz::seconds((text[0] == '-' ? -60 : 60) * (number(1) * 60 + number(4)));
}

}  // namespace

struct TimeZone::Rules {
  cctz::time_zone zone;
};

std::optional<TimeZone> TimeZone::find(std::string_view name) {
  cctz::time_zone zone;
  if (name == "local") {
    zone = cctz::local_time_zone();
  } else if (const auto offset = read_offset(name)) {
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

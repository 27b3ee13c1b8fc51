#pragma once

#include <string_view>

#include "base/time_zone.h"
#include "config/section.h"

namespace rowtap {

// The key `time_zone`.
inline TimeZone read_time_zone(Section& section, std::string_view default_name) {
  const std::optional<TimeZone> zone = TimeZone::find(section.text("time_zone").value_or(std::string(default_name)));
  if (zone) return *zone;
  section.fail("time_zone", "must be UTC, local, an offset such as +08:00, or a zone of tzdata such as Asia/Shanghai");
}

}  // namespace rowtap

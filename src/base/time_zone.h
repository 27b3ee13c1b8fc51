#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "rowtap/value.h"

namespace rowtap {

// Rules for local time. Cheap to copy, and safe to share between threads.
class TimeZone {
 public:
  // UTC.
  TimeZone() = default;
  // `UTC`, `local`, an offset such as `+08:00`, or a name in the system's zone database such as `Asia/Shanghai`.
  static std::optional<TimeZone> find(std::string_view name);

  [[nodiscard]] DateTime local_time(Timestamp time) const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;
};

}  // namespace rowtap

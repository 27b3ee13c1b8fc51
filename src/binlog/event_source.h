#pragma once

#include <chrono>
#include <cstdint>

#include "binlog/log_cursor.h"

namespace rowtap {

// Files or a server, as a sequence of verified events. Errors name their place.
class EventSource {
 public:
  enum class Status : std::uint8_t {
    kEvent,  // cursor() is at the next event.
    kIdle,   // None came within the wait.
    kGap,    // Part of the log is missing here, and with it perhaps DDL.
    kEnd,
  };

  virtual ~EventSource() = default;

  virtual Status next(std::chrono::milliseconds wait) = 0;

  [[nodiscard]] LogCursor& cursor() noexcept { return cursor_; }
  [[nodiscard]] const LogCursor& cursor() const noexcept { return cursor_; }

 private:
  LogCursor cursor_;
};

}  // namespace rowtap

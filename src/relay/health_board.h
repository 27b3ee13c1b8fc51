#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <utility>

#include "admin/log.h"
#include "admin/status.h"

namespace rowtap {

// The state of one source or pipe, and its voice in the log. For any thread.
class HealthBoard {
 public:
  HealthBoard(std::string kind, std::string name) : kind_(std::move(kind)), name_(std::move(name)) {}

  // Logs a problem if it is new, or has not been mentioned for a while, and says when it is over.
  void set(RunState state, const std::string& problem = {});
  // The same, and counts an error.
  void fail(RunState state, const std::string& problem);
  // For an error that leaves the state as it is.
  void count_error(const std::string& problem = {});

  void log(LogLevel level, std::string_view message) const { rowtap::log(level, kind_, name_, message); }
  [[nodiscard]] Health health() const;
  [[nodiscard]] RunState state() const;

 private:
  using Clock = std::chrono::steady_clock;

  const std::string kind_;
  const std::string name_;
  mutable std::mutex mutex_;
  Health health_;
  Clock::time_point since_ = Clock::now();
  Clock::time_point logged_at_;
  Clock::time_point last_error_at_;
};

// Pauses between tries, each twice as long as the one before.
class Backoff {
 public:
  std::chrono::milliseconds next() noexcept { return std::exchange(delay_, std::min(delay_ * 2, kLongest)); }
  void reset() noexcept { delay_ = kShortest; }

 private:
  static constexpr std::chrono::milliseconds kShortest{50};
  static constexpr std::chrono::milliseconds kLongest{5000};

  std::chrono::milliseconds delay_ = kShortest;
};

}  // namespace rowtap

#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace rowtap {

// The time from a lost connection to the next progress: when to try again, when to say so, and when to give up.
class Outage {
 public:
  using Clock = std::chrono::steady_clock;

  // The first try is due at once.
  Outage() : started_(Clock::now()), next_try_(started_) {}

  [[nodiscard]] std::chrono::milliseconds time_to_next_try() const;
  void note_failed_try();
  [[nodiscard]] bool has_lasted(std::optional<std::chrono::milliseconds> limit) const;

  // True for a new problem, and now and then for an old one.
  bool should_report(const std::string& problem);
  // Whether things have stood as `state` says for so long that they are not going to mend.
  bool is_stuck_at(const std::string& state);
  void note_hope() { stuck_since_.reset(); }

 private:
  Clock::time_point started_;
  Clock::time_point next_try_;
  std::chrono::milliseconds delay_{50};
  std::string reported_;
  Clock::time_point reported_at_;
  std::string stuck_state_;
  std::optional<Clock::time_point> stuck_since_;
};

}  // namespace rowtap

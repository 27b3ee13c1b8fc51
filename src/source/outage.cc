#include "source/outage.h"

#include <algorithm>

namespace rowtap {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds kLongestDelay = 2s;
constexpr auto kReminderInterval = 30s;
constexpr auto kPatience = 10s;

}  // namespace

std::chrono::milliseconds Outage::time_to_next_try() const {
  return std::max(0ms, std::chrono::ceil<std::chrono::milliseconds>(next_try_ - Clock::now()));
}

void Outage::note_failed_try() {
  next_try_ = Clock::now() + delay_;
  delay_ = std::min(delay_ * 2, kLongestDelay);
}

bool Outage::has_lasted(std::optional<std::chrono::milliseconds> limit) const {
  return limit && Clock::now() - started_ >= *limit;
}

bool Outage::should_report(const std::string& problem) {
  if (problem == reported_ && Clock::now() - reported_at_ < kReminderInterval) return false;
  reported_ = problem;
  reported_at_ = Clock::now();
  return true;
}

bool Outage::is_stuck_at(const std::string& state) {
  if (!stuck_since_ || state != stuck_state_) stuck_since_ = Clock::now();
  stuck_state_ = state;
  return Clock::now() - *stuck_since_ >= kPatience;
}

}  // namespace rowtap

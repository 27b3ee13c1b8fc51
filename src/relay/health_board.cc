#include "relay/health_board.h"

namespace rowtap {

void HealthBoard::set(RunState state, const std::string& problem) {
  constexpr auto kReminderInterval = std::chrono::seconds(60);
  const Clock::time_point now = Clock::now();
  std::unique_lock lock(mutex_);
  const bool is_new = state != health_.state || problem != health_.problem;
  const bool has_recovered = state == RunState::kRunning && !health_.problem.empty();
  const bool is_worth_saying = !problem.empty() && (is_new || now - logged_at_ >= kReminderInterval);
  if (state != health_.state) since_ = now;
  if (is_worth_saying) logged_at_ = now;
  if (!problem.empty()) health_.last_error = problem;
  // A problem lasts until the next state.
  if (!problem.empty() || !health_.problem.empty()) last_error_at_ = now;
  health_.state = state;
  health_.problem = problem;
  lock.unlock();

  if (has_recovered) log(LogLevel::kInfo, "running again");
  if (!is_worth_saying) return;
  if (state == RunState::kStopped) return log(LogLevel::kError, "stopped: " + problem);
  log(LogLevel::kWarning, (state == RunState::kPaused ? "paused: " : "retrying: ") + problem);
}

void HealthBoard::fail(RunState state, const std::string& problem) {
  count_error();
  set(state, problem);
}

void HealthBoard::count_error(const std::string& problem) {
  const std::scoped_lock lock(mutex_);
  ++health_.errors;
  if (problem.empty()) return;
  health_.last_error = problem;
  last_error_at_ = Clock::now();
}

Health HealthBoard::health() const {
  const std::scoped_lock lock(mutex_);
  Health health = health_;
  const Clock::time_point now = Clock::now();
  health.state_seconds = std::chrono::duration<double>(now - since_).count();
  if (!health.last_error.empty())
    health.last_error_seconds = std::chrono::duration<double>(now - last_error_at_).count();
  return health;
}

RunState HealthBoard::state() const {
  const std::scoped_lock lock(mutex_);
  return health_.state;
}

}  // namespace rowtap

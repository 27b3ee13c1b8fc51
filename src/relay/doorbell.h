#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

namespace rowtap {

// Wakes one thread. A ring is remembered until the next wait.
class Doorbell {
 public:
  void ring() {
    {
      const std::scoped_lock lock(mutex_);
      has_rung_ = true;
    }
    rung_.notify_one();
  }

  // False if the time ran out.
  bool wait(std::chrono::milliseconds timeout) {
    std::unique_lock lock(mutex_);
    rung_.wait_for(lock, timeout, [this] { return has_rung_; });
    return std::exchange(has_rung_, false);
  }

 private:
  std::mutex mutex_;
  std::condition_variable rung_;
  bool has_rung_ = false;
};

}  // namespace rowtap

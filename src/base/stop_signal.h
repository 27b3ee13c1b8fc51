#pragma once

#include <atomic>
#include <chrono>

namespace rowtap {

// Unwinds a wait that a StopSignal ended. It never leaves the library.
struct Stopped {};

// Lets another thread, or a signal handler, end the waits of a stream.
class StopSignal {
 public:
  StopSignal();
  StopSignal(const StopSignal&) = delete;
  StopSignal& operator=(const StopSignal&) = delete;
  ~StopSignal();

  // Async-signal-safe.
  void raise() noexcept;

  [[nodiscard]] bool raised() const noexcept { return raised_.load(std::memory_order_relaxed); }
  void throw_if_raised() const {
    if (raised()) throw Stopped{};
  }

  // Waits for poll(2) `events` on `descriptor`; false if the time ran out. Throws Stopped.
  [[nodiscard]] bool wait_for(int descriptor, short events, std::chrono::milliseconds timeout) const;
  // Throws Stopped.
  void sleep(std::chrono::milliseconds duration) const;

 private:
  std::atomic<bool> raised_ = false;
  int wake_descriptor_;
};

}  // namespace rowtap

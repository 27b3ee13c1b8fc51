#pragma once

#include <zookeeper/zookeeper.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "base/file.h"
#include "zookeeper/address.h"

namespace rowtap::zk {

// The C client's handle, and the thread that drives it. This is the client without threads of its own, under one lock:
// in the other, a session that expires while a transaction is encoded frees a pointer that was never set.
class Link {
 public:
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;

  // Throws ErrorKind::kConnection if no host's name resolves.
  Link(const Address& address, std::function<void()> on_event);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() { close(); }

  void close();

  // Completions run under this lock, and the functions that take it need it held.
  [[nodiscard]] Lock lock() const { return Lock(mutex_); }
  // Waits until it is connected; null at the deadline, or if it never will be. Call wake() after a request.
  zhandle_t* handle(Lock& lock, Clock::time_point deadline);
  void wake() const;
  // False at the deadline.
  bool await(Lock& lock, Clock::time_point deadline, const std::function<bool()>& is_done) {
    return changed_.wait_until(lock, deadline, is_done);
  }

  [[nodiscard]] bool is_connected() const noexcept { return is_connected_; }
  [[nodiscard]] bool is_over() const noexcept { return is_over_; }
  [[nodiscard]] std::int64_t id() const noexcept { return id_; }
  [[nodiscard]] std::chrono::milliseconds timeout() const noexcept { return timeout_; }
  [[nodiscard]] std::string local_host() const;

 private:
  void drive();
  void note_state(int socket);

  const std::function<void()> on_event_;
  // `user:password`, until the client has it.
  std::string login_;
  File wake_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  zhandle_t* handle_ = nullptr;
  std::string local_host_;
  std::atomic<bool> is_connected_ = false;
  std::atomic<bool> is_over_ = false;
  std::atomic<std::int64_t> id_ = 0;
  std::atomic<std::chrono::milliseconds> timeout_;

  std::once_flag closing_;
  std::thread thread_;
};

}  // namespace rowtap::zk

#include "base/stop_signal.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstring>

#include "base/fail.h"

namespace rowtap {

StopSignal::StopSignal() : wake_descriptor_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (wake_descriptor_ < 0) fail(ErrorKind::kIo, "can't create an eventfd: {}", std::strerror(errno));
}

StopSignal::~StopSignal() { ::close(wake_descriptor_); }

void StopSignal::raise() noexcept {
  raised_.store(true);
  ::eventfd_write(wake_descriptor_, 1);
}

bool StopSignal::wait_for(int descriptor, short events, std::chrono::milliseconds timeout) const {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + timeout;
  std::array<pollfd, 2> watched{{{descriptor, events, 0}, {wake_descriptor_, POLLIN, 0}}};
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    const int ready = ::poll(watched.data(), watched.size(), static_cast<int>(std::clamp<long>(left, 0, INT_MAX)));
    throw_if_raised();
    if (ready >= 0) return watched[0].revents != 0;
    if (errno != EINTR) fail(ErrorKind::kIo, "poll failed: {}", std::strerror(errno));
  }
}

void StopSignal::sleep(std::chrono::milliseconds duration) const { static_cast<void>(wait_for(-1, 0, duration)); }

}  // namespace rowtap

#pragma once

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace rowtap::cli {

// Ctrl-C and SIGTERM end the stream, or the snapshot, in good order. A second one ends the program at once.
template <typename Stream>
class StopOnSignal {
 public:
  explicit StopOnSignal(Stream& stream) noexcept {
    stream_to_stop = &stream;
    handle_with([](int /*signal*/) {
      if (Stream* running = stream_to_stop.exchange(nullptr)) running->stop();
    });
  }
  StopOnSignal(const StopOnSignal&) = delete;
  StopOnSignal& operator=(const StopOnSignal&) = delete;
  ~StopOnSignal() { stream_to_stop = nullptr; }

  [[nodiscard]] static bool has_fired() noexcept { return stream_to_stop == nullptr; }

 private:
  static void handle_with(void (*handler)(int)) noexcept {
    struct sigaction action {};
    action.sa_handler = handler;
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    for (const int signal : {SIGINT, SIGTERM}) ::sigaction(signal, &action, nullptr);
  }

  static inline std::atomic<Stream*> stream_to_stop = nullptr;
};

}  // namespace rowtap::cli

#include "service/service.h"

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

#include "admin/admin_server.h"
#include "base/fail.h"
#include "service/running_service.h"

namespace rowtap {
namespace {

using namespace std::chrono_literals;

// Takes the process's signals on a thread of its own, so that they interrupt no other.
class Signals {
 public:
  Signals() {
    sigemptyset(&taken_);
    for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&taken_, signal);
    pthread_sigmask(SIG_BLOCK, &taken_, nullptr);
    thread_ = std::thread([this] { take(); });
  }
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals() {
    if (!stop_.raised()) pthread_kill(thread_.native_handle(), SIGINT);
    thread_.join();
  }

  [[nodiscard]] const StopSignal& stop() const noexcept { return stop_; }
  [[nodiscard]] Doorbell& bell() noexcept { return bell_; }
  // False after a second without one, at a stop, and when the bell rings for another reason.
  bool await_hangup() {
    bell_.wait(1s);
    return has_hung_up_.exchange(false) && !stop_.raised();
  }

 private:
  void take() {
    for (int signal = SIGHUP; signal == SIGHUP; bell_.ring()) {
      sigwait(&taken_, &signal);
      if (signal != SIGHUP) stop_.raise();
      has_hung_up_ = signal == SIGHUP;
    }
  }

  sigset_t taken_{};
  StopSignal stop_;
  std::atomic<bool> has_hung_up_ = false;
  Doorbell bell_;
  std::thread thread_;
};

std::unique_ptr<DataDir> lock_data_dir(const std::string& path, const StopSignal& stop) {
  // A command holds it for a moment, and so may a process that was just killed.
  constexpr int kTries = 20;
  for (int i = 0; i < kTries; ++i, stop.sleep(50ms)) {
    if (std::unique_ptr<DataDir> data = DataDir::open(path)) return data;
  }
  fail(ErrorKind::kState,
       "the data directory {} is in use by another rowtap; stop that one, or choose another data_dir", path);
}

void reload(RunningService& service, const ServiceConfig& first, const std::function<ServiceConfig()>& load,
            const StopSignal& stop) {
  std::string error;
  try {
    const ServiceConfig config = load();
    if (config.data_dir != first.data_dir) fail(ErrorKind::kUsage, "data_dir has changed, which takes a restart");
    service.configure(config, stop);
    configure_log(config.log);
    if (config.cluster != first.cluster)
      log(LogLevel::kWarning, {}, {}, "[cluster] has changed, which takes a restart");
    if (config.admin != first.admin) log(LogLevel::kWarning, {}, {}, "[admin] has changed, which takes a restart");
  } catch (const Error& refusal) {
    error = refusal.what();
  }
  service.start();
  service.set_reload_error(error);
  if (error.empty()) return log(LogLevel::kInfo, {}, {}, "reloaded the configuration");
  log(LogLevel::kError, {}, {}, "the reload was refused, and the old configuration stays: " + error);
}

}  // namespace

void run_service(const std::function<ServiceConfig()>& load) {
  Signals signals;
  const ServiceConfig config = load();
  configure_log(config.log);
  try {
    RunningService service(lock_data_dir(config.data_dir, signals.stop()));
    service.join(config.cluster, signals.bell(), signals.stop());
    service.configure(config, signals.stop());
    const AdminServer admin(config.admin, config.data_dir, service);
    service.start();
    log(LogLevel::kInfo, {}, {}, fmt::format("rowtap {} has started in {}", ROWTAP_VERSION, config.data_dir));
    while (!signals.stop().raised()) {
      service.keep_house();
      if (signals.await_hangup()) reload(service, config, load, signals.stop());
    }
    service.shut_down();
  } catch (const Stopped&) {
    log(LogLevel::kInfo, {}, {}, "the configuration was not taken up, as a signal came");
  }
  log(LogLevel::kInfo, {}, {}, "stopped");
}

}  // namespace rowtap

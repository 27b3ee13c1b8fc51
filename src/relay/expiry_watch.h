#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/stop_signal.h"
#include "relay/doorbell.h"
#include "rowtap/server_address.h"

namespace rowtap {

// Asks a server now and then how long it keeps its binlogs. It has a thread and a short connection of its own, so that
// a slow answer holds up no change. For any thread.
class ExpiryWatch {
 public:
  explicit ExpiryWatch(ServerAddress address);
  ExpiryWatch(const ExpiryWatch&) = delete;
  ExpiryWatch& operator=(const ExpiryWatch&) = delete;
  ~ExpiryWatch();

  // Names the endpoint to ask, as `host:port`. Until then it asks none.
  void follow(const std::string& server_name);
  // Zero if the server purges none by age. Nothing until it has answered; its last answer outlasts an outage.
  [[nodiscard]] std::optional<double> seconds() const;

 private:
  void run();
  bool ask();

  const ServerAddress address_;
  StopSignal stop_;
  Doorbell bell_;

  mutable std::mutex mutex_;
  const Endpoint* endpoint_ = nullptr;
  std::optional<double> seconds_;
  std::thread thread_;
};

}  // namespace rowtap

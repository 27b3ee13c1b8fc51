#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "canal/packets.h"

namespace rowtap::canal {

// A packet on its way from a connection to a subscriber's pipe.
struct Request {
  Packet packet;
  std::chrono::steady_clock::time_point received_at;
  // Called once, from any thread. An empty frame sends nothing.
  std::function<void(Frame)> answer;
  // The client has gone.
  std::atomic<bool> is_abandoned = false;
};

class Mailbox {
 public:
  virtual ~Mailbox() = default;
  // For any thread; never waits.
  virtual void post(std::shared_ptr<Request> request) = 0;
};

// Where the server finds subscribers. For any thread. Both throw an Error, as for an unknown destination.
class Directory {
 public:
  virtual ~Directory() = default;
  // Null for a client that has never subscribed.
  virtual std::shared_ptr<Mailbox> find(const std::string& destination, std::int64_t client_id) = 0;
  // Gives a new client its pipe, which may take seconds.
  virtual std::shared_ptr<Mailbox> enroll(const std::string& destination, std::int64_t client_id) = 0;
};

}  // namespace rowtap::canal

#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "canal/request.h"
#include "canal/server_config.h"

namespace rowtap::canal {

// The protocol's rules for one connection, without its socket: the login, and which subscriber a packet is for.
class Conversation {
 public:
  // Runs work that may take seconds on another thread.
  using Defer = std::function<void(std::function<void()>)>;

  // The references must outlive it, and what it defers.
  Conversation(const ServerConfig& config, Directory& directory, Defer defer);

  [[nodiscard]] Frame greeting() const { return handshake_frame(seed_); }
  // Sees to it that the request is answered. Throws ErrorKind::kAccess instead if the connection is to be closed.
  void take(const std::shared_ptr<Request>& request);

  [[nodiscard]] bool is_logged_in() const noexcept { return is_logged_in_; }
  // It has named a destination.
  [[nodiscard]] bool is_in_use() const noexcept { return is_in_use_; }
  [[nodiscard]] std::size_t most_frame_bytes() const noexcept { return is_logged_in_ ? 1 << 20 : 1 << 14; }
  [[nodiscard]] std::chrono::milliseconds longest_silence() const noexcept { return longest_silence_; }

 private:
  void log_in(const Packet& packet);
  void route(const std::shared_ptr<Request>& request);

  const ServerConfig* config_;
  Directory* directory_;
  Defer defer_;
  std::string seed_ = random_seed();
  bool is_logged_in_ = false;
  bool is_in_use_ = false;
  std::chrono::milliseconds longest_silence_ = std::chrono::seconds(30);
};

}  // namespace rowtap::canal

#pragma once

#include <memory>

#include "canal/request.h"
#include "canal/server_config.h"

namespace rowtap::canal {

// Canal's TCP port: one thread for all connections, and one for subscriptions.
class Server {
 public:
  // Listens, but answers only from start() on. Throws ErrorKind::kIo. It must outlive the requests that it has posted.
  Server(ServerConfig config, Directory& directory);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  // Each does nothing the second time. After stop(), the directory is no longer used.
  void start();
  void stop();

  [[nodiscard]] const ServerConfig& config() const noexcept;
  // HOST:PORT for clients. `own_host` stands in where it listens on all addresses.
  [[nodiscard]] std::string public_address(const std::string& own_host) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rowtap::canal

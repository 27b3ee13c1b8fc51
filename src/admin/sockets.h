#pragma once

#include <cstdint>
#include <string>

#include "base/file.h"

namespace rowtap {

struct TcpListener {
  File socket;
  // `127.0.0.1:8780`, with the port that it got.
  std::string address;
};

// Listening sockets are non-blocking. Failures throw ErrorKind::kIo.
TcpListener listen_on_tcp(const std::string& host, std::uint16_t port);

// The place of the admin socket in a data directory, however long the directory's path is.
class AdminSocketPath {
 public:
  explicit AdminSocketPath(const std::string& data_dir);

  // Replaces a socket that is there, so the caller must hold the data directory's lock.
  [[nodiscard]] File listen() const;
  void remove() const noexcept;
  // Why connect(2) fails; zero if it doesn't.
  [[nodiscard]] int connect_error() const;

  // For messages.
  [[nodiscard]] const std::string& full() const noexcept { return full_; }
  // Fits a sockaddr_un, and is valid while this lives.
  [[nodiscard]] const std::string& usable() const noexcept { return usable_; }

 private:
  File directory_;
  std::string full_;
  std::string usable_;
};

}  // namespace rowtap

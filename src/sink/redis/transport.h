#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/stop_signal.h"
#include "sink/redis/address.h"

struct ssl_st;

namespace rowtap::redis {

// A TCP connection, with TLS if the address asks for it. Failures throw ErrorKind::kConnection, or kAccess for TLS;
// waits end with Stopped once `stop`, which must outlive it, is raised.
class Transport {
 public:
  Transport(const Endpoint& endpoint, const Address& address, const StopSignal& stop);

  void write(std::string_view bytes);
  // Waits for at least one byte.
  std::size_t read(std::span<char> into);

  // `Redis at host:port`
  [[nodiscard]] const std::string& name() const noexcept { return name_; }

 private:
  struct Socket {
    Socket() = default;
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;
    ~Socket() { reset(-1); }
    void reset(int other) noexcept;

    int descriptor = -1;
  };
  struct FreeTls {
    void operator()(ssl_st* tls) const noexcept;
  };

  // Returns an errno.
  int connect_to(const std::string& numeric_host, std::uint16_t port);
  void start_tls(const std::string& host, const Address& address);
  // Waits until a call that gave this result is worth repeating, or throws.
  void recover(long result, short events);

  std::string name_;
  std::chrono::milliseconds timeout_;
  const StopSignal* stop_;
  Socket socket_;
  std::unique_ptr<ssl_st, FreeTls> tls_;
  bool has_read_ = false;
};

}  // namespace rowtap::redis

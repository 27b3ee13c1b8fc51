#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/stop_signal.h"
#include "mysql/failure.h"
#include "rowtap/server_address.h"

struct ssl_st;
struct st_mysql;

namespace rowtap {

// One libmariadb handle, made to honour ssl-mode, the timeout and a StopSignal.
class Client {
 public:
  using Clock = std::chrono::steady_clock;

  Client(std::chrono::milliseconds timeout, const StopSignal& stop);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  // Connects to `host`, or to the endpoint's socket, and logs in. To be called once; if false, see failure().
  bool log_in(const ServerAddress& address, const Endpoint& endpoint, const std::string& host, SslMode mode,
              Clock::time_point deadline);

  // Must surround every call on handle() that uses the socket: libmariadb's hooks carry no context of their own.
  class Call {
   public:
    explicit Call(Client& client) noexcept;
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

   private:
    Client* outer_;
  };

  [[nodiscard]] st_mysql* handle() const noexcept { return handle_; }
  // Why the last call failed. Throws Stopped if that is why.
  [[nodiscard]] Failure failure() const;
  // Breaks the connection, so that nothing waits for the rest of an answer.
  void abandon() const noexcept;

  // The socket, which is non-blocking, and the TLS session over it, if any.
  [[nodiscard]] int socket() const noexcept;
  [[nodiscard]] ssl_st* tls() const;

 private:
  void configure(const ServerAddress& address, const Endpoint& endpoint, SslMode mode);
  static int wait_hook(int socket, char reading, int timeout) noexcept;
  static void traffic_hook(int writing, st_mysql* handle, const unsigned char* bytes, std::size_t size) noexcept;

  st_mysql* handle_;
  std::chrono::milliseconds timeout_;
  const StopSignal& stop_;
  std::optional<Clock::time_point> login_deadline_;
  bool checks_certificate_ = false;
  bool timed_out_ = false;
  int connect_error_ = 0;
  bool greeted_ = false;
};

}  // namespace rowtap

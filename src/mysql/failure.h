#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "rowtap/server_address.h"

namespace rowtap {

// An error as the server or libmariadb reported it, and what it means to us.
struct Failure {
  unsigned code = 0;
  std::string text;

  static Failure from_client(unsigned code, std::string_view text);
  static Failure silence(std::chrono::milliseconds timeout);
  static Failure broken(std::string_view reason);

  // The server was not reached at all, so another of its addresses may do.
  [[nodiscard]] bool is_unreachable() const noexcept;
  // The two sides share no TLS version or cipher, as opposed to a cut connection or a refused certificate.
  [[nodiscard]] bool is_tls_mismatch() const noexcept;
  [[nodiscard]] bool is_missing_privilege() const noexcept;
};

[[noreturn]] void fail_login(const Endpoint& endpoint, const ServerAddress& address, const Failure& failure);
// For a query or a dump.
[[noreturn]] void fail_request(const Endpoint& endpoint, const Failure& failure);
[[noreturn]] void fail_without_binlog(const Endpoint& endpoint);

}  // namespace rowtap

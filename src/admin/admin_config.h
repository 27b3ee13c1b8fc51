#pragma once

#include <cstdint>
#include <string>

namespace rowtap {

// [admin]
struct AdminConfig {
  // Empty: no TCP listener (`listen = "off"`). An IPv6 address has no brackets.
  std::string host = "127.0.0.1";
  // Zero picks a free one, which is logged.
  std::uint16_t port = 8780;
  // `listen` is not set, so an address that is taken is worth only a warning.
  bool is_default = true;
  // Without one, routes that change anything are refused over TCP.
  std::string token;

  bool operator==(const AdminConfig&) const = default;
};

}  // namespace rowtap

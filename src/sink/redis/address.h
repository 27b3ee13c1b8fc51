#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/section.h"
#include "rowtap/server_address.h"

namespace rowtap::redis {

struct Login {
  // Empty for the default user.
  std::string user;
  std::optional<std::string> password;
};

// How to reach a Redis, its Sentinels or a Cluster. Holds passwords, so never print it whole.
struct Address {
  // In the order in which they are tried.
  std::vector<Endpoint> endpoints;
  Login login;
  unsigned database = 0;
  // If not empty, the endpoints are Sentinels that know the master by this name.
  std::string master_name;
  Login sentinel_login;
  SslMode ssl_mode = SslMode::kDisabled;
  std::string ssl_ca;
  std::string ssl_cert;
  std::string ssl_key;
  // Bounds each wait for a server.
  std::chrono::milliseconds timeout = std::chrono::seconds(10);

  // Reads the URL that is the `sink` of `pipe`. Throws ErrorKind::kUsage.
  static Address parse(std::string_view url, const Section& pipe);

  // The same for two addresses that differ only in how they log in.
  [[nodiscard]] std::string to_string() const;
};

// `host:port` as Redis writes it, where an IPv6 address has no brackets and the host may be empty.
std::optional<Endpoint> parse_announced_endpoint(std::string_view text);

}  // namespace rowtap::redis

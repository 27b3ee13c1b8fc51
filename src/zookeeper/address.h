#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "rowtap/server_address.h"

namespace rowtap::zk {

// How to reach an ensemble. Holds a password, so never print it whole.
struct Address {
  // `zk1:2181,zk2/chroot`. Throws ErrorKind::kUsage, without repeating the text.
  static Address parse(std::string_view text);
  // As parse() reads it.
  [[nodiscard]] std::string to_string() const;

  std::vector<Endpoint> servers;
  // Empty, or `/a/b`.
  std::string chroot;
  // For the digest scheme; empty for no login.
  std::string user;
  std::string password;
  // The servers may grant another.
  std::chrono::milliseconds session_timeout = std::chrono::seconds(10);

  bool operator==(const Address&) const = default;
};

}  // namespace rowtap::zk

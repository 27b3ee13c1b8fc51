#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "config/section.h"

namespace rowtap::canal {

// [canal]
struct ServerConfig {
  // Empty for `off`.
  std::string host = "127.0.0.1";
  std::uint16_t port = 11111;
  // What a cluster tells clients in place of the two above; an empty host or a port of zero is not set.
  std::string advertised_host;
  std::uint16_t advertised_port = 0;
  // Empty: any name will do.
  std::string user;
  // The 20 bytes of SHA1(SHA1(password)). Empty: any password will do.
  std::string password_hash;
  bool allows_no_password = false;

  // `secret` is the password scrambled with `seed`, or the password itself, as older clients send it.
  [[nodiscard]] bool admits(std::string_view name, std::string_view secret, std::string_view seed) const;

  bool operator==(const ServerConfig&) const = default;
};

// Reads the keys of the login, for an address that `config` already has.
void read_login_settings(Section& section, ServerConfig& config);

std::string random_seed();

}  // namespace rowtap::canal

#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rowtap {

// The values of the mysql client's --ssl-mode.
enum class SslMode { kDisabled, kPreferred, kRequired, kVerifyCa, kVerifyIdentity };

// A host and port, or a Unix socket.
struct Endpoint {
  std::string host;
  std::uint16_t port = 3306;
  std::string socket;

  // `db1:3306`, or the socket's path.
  [[nodiscard]] std::string to_string() const;

  bool operator==(const Endpoint&) const = default;
};

// How to reach a server and log in. Holds a password, so never print it whole.
struct ServerAddress {
  // Servers of one replication topology, in the order in which they are tried.
  std::vector<Endpoint> endpoints;
  std::string user;
  std::optional<std::string> password;
  SslMode ssl_mode = SslMode::kPreferred;
  std::string ssl_ca;
  std::string ssl_cert;
  std::string ssl_key;
  // Bounds connecting and logging in, and how long a server may then stay silent before it counts as gone.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);

  // Reads `mysql://user:password@host:port,host:port?ssl-mode=required`. What the URL leaves out comes from
  // `option_file` (a my.cnf), if one is named. Throws ErrorKind::kUsage, or kIo for the file.
  static ServerAddress parse(std::string_view url, const std::string& option_file = {});
};

}  // namespace rowtap

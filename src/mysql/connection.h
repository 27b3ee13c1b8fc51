#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/server_version.h"
#include "base/stop_signal.h"
#include "rowtap/server_address.h"

namespace rowtap {

class Client;
struct Failure;

// One logged-in connection, in utf8mb4, for one thread at a time. Errors name the endpoint and the remedy; a lost or
// silent connection is ErrorKind::kConnection. Every wait ends with Stopped once `stop` is raised.
// The session has autocommit, an empty sql_mode, quoted names in SHOW CREATE, and no limit on rows or time.
class Connection {
 public:
  // `stop` must outlive the connection.
  Connection(const ServerAddress& address, const Endpoint& endpoint, const StopSignal& stop);
  Connection(Connection&& other) noexcept;
  Connection& operator=(Connection&& other) noexcept;
  ~Connection();

  using Cells = std::span<const std::optional<std::string_view>>;
  // Runs a statement and streams its rows; the views last for one call. If `visit` throws, the connection is closed.
  void for_each_row(std::string_view sql, const std::function<void(Cells)>& visit);

  // The same, for a caller that tells failures apart.
  std::optional<Failure> try_query(std::string_view sql, const std::function<void(Cells)>& visit);

  using Row = std::vector<std::optional<std::string>>;
  std::vector<Row> query(std::string_view sql);

  [[nodiscard]] const Endpoint& endpoint() const noexcept { return endpoint_; }
  [[nodiscard]] ServerVersion version() const noexcept { return version_; }
  // Such as `TLSv1.3`; empty in the clear.
  [[nodiscard]] std::string tls_version() const;

  // The account that the server matched, quoted for a statement. Costs a query.
  std::string account();
  // The statement that gives the account `privileges` on everything. Costs a query.
  std::string grant_statement(std::string_view privileges);
  // What this server calls the privilege of listing its binlogs.
  [[nodiscard]] std::string_view monitor_privilege() const noexcept;

 private:
  friend class BinaryResult;
  friend class BinlogDump;

  void log_in(const ServerAddress& address);
  [[nodiscard]] std::string_view privilege_for(std::string_view sql) const;
  [[noreturn]] void fail_without(std::string_view privilege);

  Endpoint endpoint_;
  std::chrono::milliseconds timeout_;
  const StopSignal* stop_;
  std::unique_ptr<Client> client_;
  ServerVersion version_;
};

}  // namespace rowtap

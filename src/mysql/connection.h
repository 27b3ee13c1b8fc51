#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/server_version.h"
#include "base/stop_signal.h"
#include "rowtap/server_address.h"

namespace rowtap {

// One logged-in connection, in utf8mb4, for one thread at a time. Errors name the endpoint and the remedy; a lost or
// silent connection is ErrorKind::kConnection. Every wait ends with Stopped once `stop` is raised.
class Connection {
 public:
  Connection(const ServerAddress& address, const Endpoint& endpoint, const StopSignal& stop);

  using Cells = std::span<const std::optional<std::string_view>>;
  // Runs a statement and streams its rows; the views last for one call.
  void for_each_row(std::string_view sql, const std::function<void(Cells)>& visit);

  using Row = std::vector<std::optional<std::string>>;
  std::vector<Row> query(std::string_view sql);

  [[nodiscard]] const Endpoint& endpoint() const noexcept;
  [[nodiscard]] ServerVersion version() const noexcept;
};

}  // namespace rowtap

#pragma once

#include <functional>
#include <optional>

#include "base/stop_signal.h"
#include "mysql/connection.h"
#include "mysql/server_state.h"
#include "source/place.h"

namespace rowtap {

// A connection that is set up for reading tables. It is made when it is needed, and again after drop().
class ReadingLink {
 public:
  // `stop` must outlive the link.
  ReadingLink(ServerAddress address, const StopSignal& stop) : address_(std::move(address)), stop_(&stop) {}

  // From now on it connects to this server alone. Unless told, it keeps to the first that answers.
  void keep_to(const ServerIdentity& server);

  // Throws ErrorKind::kConnection also if none of the endpoints is the server.
  Connection& connection();
  // For after any exception, which may leave a transaction open.
  void drop() noexcept { connection_.reset(); }

  // These hold once it has connected.
  [[nodiscard]] const ServerSettings& settings() const noexcept { return settings_; }
  [[nodiscard]] ServerIdentity identity() const { return {settings_.server_id, settings_.server_uuid}; }

 private:
  void connect_to(const Endpoint& endpoint);

  ServerAddress address_;
  const StopSignal* stop_;
  std::optional<ServerIdentity> server_;
  std::optional<Connection> connection_;
  ServerSettings settings_;
};

}  // namespace rowtap

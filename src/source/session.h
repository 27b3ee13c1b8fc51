#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/stop_signal.h"
#include "binlog/gtid.h"
#include "binlog/position.h"
#include "mysql/connection.h"
#include "mysql/server_state.h"
#include "source/place.h"

namespace rowtap {

// What a server has executed.
struct ServerHistory {
  GtidSet executed;
  // MariaDB: the last GTID in its binlog of each domain and server, and the last of each domain applied as a replica.
  std::vector<Gtid> last_by_writer;
  std::vector<Gtid> applied;
  // What its binlog does not hold, and may not even mention, as after a restore from a backup.
  GtidSet unlogged;

  [[nodiscard]] bool contains(const GtidSet& gtids) const;
};

// A connection to a server that writes all its changes to a binlog.
class Session {
 public:
  // `stop` must outlive the session.
  Session(const ServerAddress& address, const Endpoint& endpoint, const StopSignal& stop);

  [[nodiscard]] Connection& connection() noexcept { return connection_; }
  [[nodiscard]] const ServerSettings& settings() const noexcept { return settings_; }
  [[nodiscard]] ServerIdentity identity() const { return {settings_.server_id, settings_.server_uuid}; }
  [[nodiscard]] Flavor flavor() const noexcept { return connection_.version().flavor; }
  [[nodiscard]] std::string name() const { return connection_.endpoint().to_string(); }

  // Each of these asks the server.
  Position head();
  ServerHistory history();
  std::int64_t clock_micros();
  // Whether some transaction has its GTID, and so may be in the log, but has not committed.
  bool is_committing();

 private:
  Connection connection_;
  ServerSettings settings_;
};

// One particular server, to which more connections can be made.
struct ServerLink {
  // Both must outlive the link.
  const ServerAddress* address = nullptr;
  const StopSignal* stop = nullptr;
  Endpoint endpoint;
  ServerIdentity identity;

  // Throws ErrorKind::kConnection also if another server now answers there.
  [[nodiscard]] Session connect() const { return connect(address->timeout); }
  [[nodiscard]] Session connect(std::chrono::milliseconds timeout) const;
};

// Calls `use` with a session on each of the first `count` endpoints until it returns without an Error. Throws what they
// all said if it never does.
void use_any_server(const ServerAddress& address, std::size_t count, const StopSignal& stop,
                    const std::function<void(Session)>& use);

ServerLink link_to(Session& session, const ServerAddress& address, const StopSignal& stop);

}  // namespace rowtap

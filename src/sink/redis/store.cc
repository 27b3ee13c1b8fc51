#include "sink/redis/store.h"

#include "base/fail.h"
#include "sink/redis/cluster_store.h"
#include "sink/redis/eviction.h"
#include "sink/redis/single_store.h"

namespace rowtap::redis {
namespace {

std::unique_ptr<Connection> connect_to_master(const Endpoint& endpoint, const Address& address,
                                              const StopSignal& stop) {
  auto connection = std::make_unique<Connection>(endpoint, address, stop);
  if (connection->role() == Connection::Role::kSentinel) {
    fail(ErrorKind::kConnection, "{} is a Sentinel; add ?master=NAME to the sink's URL", connection->name());
  }
  if (connection->role() == Connection::Role::kReplica) {
    fail(ErrorKind::kConnection, "{} is a replica; the sink's URL must name the master, or its Sentinels",
         connection->name());
  }
  return connection;
}

std::unique_ptr<Connection> connect_to_any(const Address& address, const StopSignal& stop) {
  for (std::size_t i = 0;; ++i) {
    try {
      return connect_to_master(address.endpoints[i], address, stop);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConnection || i + 1 == address.endpoints.size()) throw;
    }
  }
}

}  // namespace

std::unique_ptr<Store> open_store(const Address& address, const std::string& checkpoint_key,
                                  const SinkContext& context) {
  if (!address.master_name.empty()) {
    auto sentinels = std::make_unique<Sentinels>(address, context);
    auto master = connect_to_master(sentinels->find_master(), address, *context.abort);
    return make_single_store(std::move(master), std::move(sentinels), checkpoint_key);
  }
  auto connection = connect_to_any(address, *context.abort);
  if (connection->role() != Connection::Role::kClusterNode) {
    return make_single_store(std::move(connection), nullptr, checkpoint_key);
  }
  ClusterRouter router(std::move(connection), address, *context.abort, evictor(checkpoint_key, context));
  return make_cluster_store(std::move(router), checkpoint_key);
}

}  // namespace rowtap::redis

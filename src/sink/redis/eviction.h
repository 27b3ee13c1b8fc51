#pragma once

#include <string>

#include "pipe/sink.h"
#include "sink/redis/cluster_router.h"

namespace rowtap::redis {

// No script can guard a Redis Cluster's writes, which go to any slot. So a leader names each connection after its
// checkpoint, and has the node close all older ones of that name before it writes there. Empty without a tenure.
// The context must outlive the result.
ClusterRouter::Greeter evictor(const std::string& checkpoint_key, const SinkContext& context);

}  // namespace rowtap::redis

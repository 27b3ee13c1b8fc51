#pragma once

#include "sink/redis/cluster_router.h"
#include "sink/redis/store.h"

namespace rowtap::redis {

// A Cluster has no transaction across its nodes, so the checkpoint follows its batch, and a crash can repeat that.
// Every master holds a copy of the checkpoint and the oldest counts, so that what one of them loses is written again.
std::unique_ptr<Store> make_cluster_store(ClusterRouter router, std::string checkpoint_key);

}  // namespace rowtap::redis

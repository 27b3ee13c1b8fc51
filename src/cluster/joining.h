#pragma once

#include <string>

#include "cluster/layout.h"
#include "state/data_dir.h"
#include "zookeeper/session.h"

namespace rowtap::cluster {

// Makes the cluster's folders where they are missing, and stores the data directory's records that ZooKeeper lacks.
// Gives the data directory's id. Throws ErrorKind::kState if both have positions and nothing tells which count.
std::string join(zk::Session& session, const Layout& layout, DataDir& data);

}  // namespace rowtap::cluster

#pragma once

#include <string>

#include "config/section.h"
#include "zookeeper/address.h"

namespace rowtap::cluster {

// [cluster]
struct ClusterConfig {
  zk::Address zookeeper;
  // Tells the clusters on one ensemble apart.
  std::string name = "default";
  // What the status calls this node.
  std::string node;

  bool operator==(const ClusterConfig&) const = default;
};

ClusterConfig read_cluster(Section& section);

}  // namespace rowtap::cluster

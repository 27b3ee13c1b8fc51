#pragma once

#include "admin/status.h"
#include "cluster/elector.h"

namespace rowtap::cluster {

// Adds the nodes, and each source's leader.
void add_cluster_status(ServiceStatus& status, const Elector& elector);

}  // namespace rowtap::cluster

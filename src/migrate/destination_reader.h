#pragma once

#include <string>

#include "migrate/installation.h"
#include "migrate/settings.h"
#include "migrate/zookeeper_reader.h"

namespace rowtap {

// From its settings and its stored clients. `server` is canal.properties alone.
Destination read_destination(const std::string& name, Settings& settings, Settings& server, ZooKeeperReader& zookeeper,
                             const ImportOptions& options, bool is_for_kafka);

// In Canal a subscription replaces the instance's filter, and here it only narrows it. So that no client loses tables,
// this adds theirs to the destination's.
void widen_filter(Destination& destination);

}  // namespace rowtap

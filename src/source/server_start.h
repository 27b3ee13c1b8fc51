#pragma once

#include "source/bound.h"
#include "source/server_follower.h"

namespace rowtap {

// Where a dump must open in order to reach `from`, which is not AtHead. Throws ErrorKind::kPosition with the ways on.
DumpStart find_start(Session& session, const ServerLink& server, const Bound& from);

// Throws ErrorKind::kUsage for an end that this server's log could never reach.
void require_reachable(Session& session, const Bound& until);

}  // namespace rowtap

#pragma once

#include <string>

#include "admin/history.h"
#include "admin/status.h"

namespace rowtap {

// All that the status page shows, as one line of JSON. It holds no row value.
std::string overview_json(ServiceStatus status, const History& history, bool takes_commands);

}  // namespace rowtap

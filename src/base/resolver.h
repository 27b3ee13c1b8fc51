#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "base/stop_signal.h"
#include "rowtap/server_address.h"

namespace rowtap {

// The numeric addresses of the endpoint's host, at least one. Throws ErrorKind::kConnection or Stopped.
std::vector<std::string> resolve_host(const Endpoint& endpoint, std::chrono::milliseconds timeout,
                                      const StopSignal& stop);

}  // namespace rowtap

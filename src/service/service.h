#pragma once

#include <functional>
#include <memory>
#include <string>

#include "admin/status.h"
#include "service/config.h"

namespace rowtap {

// Runs the service until SIGTERM or SIGINT. `load` gives the configuration, at the start and at each SIGHUP. Call it
// before the process has any other thread. Throws Error if it can't start.
void run_service(const std::function<ServiceConfig()>& load);

// The data directory of a service that is not running, locked while the result lives; null if a service has the lock.
// Throws ErrorKind::kUsage if it is no data directory.
std::unique_ptr<ServiceControl> open_idle_service(const std::string& data_dir);

}  // namespace rowtap

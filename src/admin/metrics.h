#pragma once

#include <string>

#include "admin/status.h"

namespace rowtap {

// In Prometheus's text format.
std::string metrics_text(const ServiceStatus& status);

}  // namespace rowtap

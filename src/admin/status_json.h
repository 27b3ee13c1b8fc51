#pragma once

#include <string>
#include <string_view>

#include "admin/status.h"

namespace rowtap {

// `starting`, `running`, …
std::string_view to_string(RunState state) noexcept;

// What /api/status gives: one line.
std::string status_json(const ServiceStatus& status);

}  // namespace rowtap

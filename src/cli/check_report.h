#pragma once

#include <string>
#include <vector>

#include "rowtap/check.h"

namespace rowtap::cli {

bool has_failures(const std::vector<ServerReport>& reports);

// The findings and their fixes, for standard output.
std::string findings_text(const std::vector<ServerReport>& reports);
std::string findings_json(const std::vector<ServerReport>& reports);

}  // namespace rowtap::cli

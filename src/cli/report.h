#pragma once

#include <string>

namespace rowtap::cli {

// Writes one line to standard error. Control codes, which a name from a log may hold, are shown as escapes.
void report(const std::string& message);

}  // namespace rowtap::cli

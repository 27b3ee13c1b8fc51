#pragma once

#include <string>

#include "migrate/installation.h"

namespace rowtap {

// The configuration file, passwords and all.
std::string config_text(const Installation& canal, const std::string& data_dir);

// For the terminal: where each client starts, what differs, and what was not carried over.
std::string report_text(const Installation& canal);

}  // namespace rowtap

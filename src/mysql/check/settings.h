#pragma once

#include <vector>

#include "mysql/check/variables.h"
#include "rowtap/check.h"

namespace rowtap {

Finding check_version(const Variables& variables);

// What the binlog holds, and for how long. `fails_over` says that the URL names more than one server.
std::vector<Finding> check_binlog_settings(const Variables& variables, bool fails_over);

}  // namespace rowtap

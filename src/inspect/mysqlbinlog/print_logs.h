#pragma once

#include "base/warnings.h"
#include "inspect/mysqlbinlog/options.h"

namespace rowtap::mysqlbinlog {

// Does what MySQL's mysqlbinlog does with these options. After an Error the script still has its closing lines.
// False if the output's reader went away.
bool print_logs(const Options& options, Warnings& warnings);

}  // namespace rowtap::mysqlbinlog

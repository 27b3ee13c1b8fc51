#pragma once

#include "cli/mysqlbinlog_arguments.h"
#include "inspect/mysqlbinlog/options.h"

namespace rowtap::cli {

// May prompt for a password. Throws ErrorKind::kUsage.
mysqlbinlog::Options mysqlbinlog_options(const MysqlbinlogArguments& arguments, const Warnings& warnings);

}  // namespace rowtap::cli

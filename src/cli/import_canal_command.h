#pragma once

#include "cli/flags.h"

namespace rowtap::cli {

void add_import_canal_command(Program& program);

}  // namespace rowtap::cli

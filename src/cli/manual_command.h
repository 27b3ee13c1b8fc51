#pragma once

#include "cli/flags.h"

namespace rowtap::cli {

void add_manual_command(Program& program);

}  // namespace rowtap::cli

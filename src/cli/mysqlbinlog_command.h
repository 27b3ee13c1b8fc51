#pragma once

#include <optional>
#include <span>

#include "cli/flags.h"

namespace rowtap::cli {

// Lists the command in the program's help. It reads its own flags, so it is run apart from the others.
void add_mysqlbinlog_command(Program& program);

// Runs it if the command line is `rowtap mysqlbinlog …` or `mysqlbinlog …`, and then returns the exit status.
std::optional<int> run_if_mysqlbinlog(std::span<char* const> command_line);

}  // namespace rowtap::cli

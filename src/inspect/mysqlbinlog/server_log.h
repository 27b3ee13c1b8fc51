#pragma once

#include <string>

#include "inspect/mysqlbinlog/script.h"

// One of a server's logs from offset `start` on, and with Options::to_last_log those that follow.
namespace rowtap::mysqlbinlog {

// False if the script's range has ended. `output` is flushed whenever the server pauses.
bool print_server_log(const Options& options, const Position& start, bool is_last_log, Script& script, Output& output);

// Writes each log to a file of its name, behind Options::result_file.
void copy_server_log(const Options& options, const Position& start);

}  // namespace rowtap::mysqlbinlog

#pragma once

#include <string>

#include "base/warnings.h"
#include "inspect/mysqlbinlog/script.h"

namespace rowtap::mysqlbinlog {

// Gives `script` the events of a file from offset `start` on. False if its range has ended. Errors name their place.
//
// Unlike FileSource it takes files in any order, jumps over what lies before `start` even if that is damaged, and
// hands on every event's stored bytes.
bool print_file(const std::string& path, std::uint64_t start, bool is_last_log, Script& script, Warnings& warnings);

}  // namespace rowtap::mysqlbinlog

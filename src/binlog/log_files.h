#pragma once

#include <string>
#include <vector>

namespace rowtap {

// The binlog files that `paths` stand for, in order: an index file for those that it lists, a directory for the
// numbered logs in it, anything else for itself. Throws ErrorKind::kIo or kUsage.
std::vector<std::string> list_log_files(const std::vector<std::string>& paths);

// The server's name for a file: without its directory and without .gz or .zst.
std::string log_name_of(const std::string& path);

// The file before `path` in its directory, packed or not; empty if there is none.
std::string previous_log_file(const std::string& path);

}  // namespace rowtap

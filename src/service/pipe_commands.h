#pragma once

#include <string>
#include <vector>

#include "admin/status.h"
#include "state/pipe_record.h"

namespace rowtap {

// Applies a command to the record of a pipe that is not running, and says what was done. Throws ErrorKind::kUsage.
std::string apply_command(const PipeCommand& command, PipeRecord& record);

// Throws ErrorKind::kUsage, with the nearest name, unless the pipe is among those that are not forgotten.
PipeRecord find_record(const std::vector<PipeRecord>& records, const std::string& name);

}  // namespace rowtap

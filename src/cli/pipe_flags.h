#pragma once

#include <string>

#include "cli/flags.h"
#include "service/config.h"

namespace rowtap::cli {

// The flags that describe a service with one pipe, but for its source. The notes end the help of --sink and --data-dir.
void add_pipe_flags(Flags& command, OnePipeFlags& pipe, const std::string& sink_note = {},
                    const std::string& data_dir_note = {});

}  // namespace rowtap::cli

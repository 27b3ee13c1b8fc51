#pragma once

#include <string>

#include "cli/command_info.h"

namespace rowtap::cli {

// Scripts that teach a shell the commands, their flags and the flags' values.
std::string bash_completion(const CommandList& commands);
std::string zsh_completion(const CommandList& commands);
std::string fish_completion(const CommandList& commands);

}  // namespace rowtap::cli

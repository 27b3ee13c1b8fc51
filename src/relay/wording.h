#pragma once

#include <string>
#include <string_view>

// The library's messages offer `tail`'s flags as remedies. These offer the service's keys and commands instead.
namespace rowtap {

std::string in_source_terms(std::string message);
std::string in_pipe_terms(std::string message, std::string_view pipe);

}  // namespace rowtap

#pragma once

#include <cstdint>
#include <string>

// Numbers for people.
namespace rowtap {

// 1,234,567
std::string with_commas(std::uint64_t number);
// 512B, 1.5MiB
std::string bytes_text(std::uint64_t bytes);

}  // namespace rowtap

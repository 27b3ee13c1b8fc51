#pragma once

#include <cstdint>
#include <string_view>

#include "rowtap/error.h"

namespace rowtap {

// Throws `error` again with the place in the log that its thrower did not know, and for damage with the remedy.
[[noreturn]] void fail_at(std::string_view file, std::uint64_t offset, const Error& error);

}  // namespace rowtap

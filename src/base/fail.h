#pragma once

#include <fmt/core.h>

#include "rowtap/error.h"

namespace rowtap {

[[noreturn]] void throw_error(ErrorKind kind, fmt::string_view format, fmt::format_args arguments);

// Throws an Error. The formatting stays out of line, so a check costs hot code one branch.
template <typename... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, fmt::format_string<const Args&...> format,
                                                 const Args&... arguments) {
  throw_error(kind, format, fmt::make_format_args(arguments...));
}

}  // namespace rowtap

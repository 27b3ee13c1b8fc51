#pragma once

#include <string>
#include <string_view>

#include "base/hex.h"

namespace rowtap {

// x'6869', which reads the same under every sql_mode and character set.
inline std::string hex_literal(std::string_view bytes) { return "x'" + hex_of(bytes) + '\''; }

}  // namespace rowtap

#pragma once

#include <string_view>

namespace rowtap {

bool is_ascii(std::string_view text) noexcept;

// Strict: no overlong form, no surrogate, nothing above U+10FFFF.
bool is_utf8(std::string_view text) noexcept;

}  // namespace rowtap

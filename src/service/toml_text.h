#pragma once

#include <string>
#include <string_view>

namespace rowtap {

// A TOML string in which rowtap finds no variable. Patterns read best without escapes, between single quotes.
std::string toml_text(std::string_view text);

}  // namespace rowtap

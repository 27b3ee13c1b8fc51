#pragma once

#include <string>
#include <string_view>

namespace rowtap {

// An error message, with `…` in place of a row's key and of what a sink has made of its values. A value may imitate
// the words around it; then more is left out, never less.
std::string without_row_values(std::string_view message);

}  // namespace rowtap

#pragma once

#include <string_view>

namespace rowtap {

// Whether `word` differs from `meant` by no more than a slip of the hand.
bool is_misspelling(std::string_view word, std::string_view meant);

}  // namespace rowtap

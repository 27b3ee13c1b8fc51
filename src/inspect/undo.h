#pragma once

#include <functional>
#include <string_view>

#include "inspect/log_reader.h"
#include "inspect/selection.h"

namespace rowtap {

// Gives `write` the script that reverses the selected changes (docs/undo.md), and the input's listeners a summary.
// If it throws, nothing has been written, unless a temporary file failed. `write` returns false to stop.
void print_undo(const LogInput& input, Selection& selection, const std::function<bool(std::string_view)>& write);

}  // namespace rowtap

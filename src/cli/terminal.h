#pragma once

namespace rowtap::cli {

// Whether standard output is a terminal that has colours, and NO_COLOR doesn't refuse them.
bool shows_color();

// Whether standard error is a terminal on which a line can be drawn over.
bool shows_progress();

}  // namespace rowtap::cli

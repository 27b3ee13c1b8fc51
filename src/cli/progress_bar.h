#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "rowtap/snapshot_listener.h"

namespace rowtap::cli {

// Reports each table that is complete on standard error. If that is a terminal, and the rows don't go there too, it
// draws a bar meanwhile.
std::shared_ptr<SnapshotListener> make_progress_bar();

// Draws how many bytes of a log have been read, and of how many if that is not zero. Empty unless standard error is a
// terminal.
std::function<void(std::uint64_t, std::uint64_t)> make_reading_bar();

// Frees the bar's line for other text, until it is next drawn.
void erase_progress_bar();

using Reporter = std::function<void(const std::string&)>;
Reporter above_progress_bar(Reporter reporter);

}  // namespace rowtap::cli

#pragma once

#include <functional>
#include <memory>
#include <string>

#include "rowtap/snapshot_listener.h"

namespace rowtap::cli {

// Reports each table that is complete on standard error. If that is a terminal, and the rows don't go there too, it
// draws a bar meanwhile.
std::shared_ptr<SnapshotListener> make_progress_bar();

// Frees the bar's line for other text, until it is next drawn.
void erase_progress_bar();

using Reporter = std::function<void(const std::string&)>;
Reporter above_progress_bar(Reporter reporter);

}  // namespace rowtap::cli

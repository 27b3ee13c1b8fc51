#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "base/warnings.h"
#include "inspect/log_reader.h"
#include "inspect/selection.h"
#include "rowtap/message_writer.h"

namespace rowtap {

struct ParallelPrinting {
  std::uint32_t threads = 2;
  // Each thread gets its own. A writer's messages must not depend on earlier transactions.
  std::function<MessageWriter(Warnings::Listener)> make_writer;
  // May be empty, for all changes.
  std::function<Selection()> make_selection;
  // These are called in the log's order, one at a time. `write` is false, and `is_abandoned` true, if nobody reads.
  std::function<bool(std::string_view)> write;
  std::function<bool()> is_abandoned;
  // For any thread.
  Warnings::Listener on_warning;
};

// Writes what one thread would write, until the log ends or is stopped, and returns true; or until nobody reads.
// Whatever it throws, all that came before has been written, and nothing behind.
bool print_in_parallel(LogReader& log, const ParallelPrinting& printing);

}  // namespace rowtap

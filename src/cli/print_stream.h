#pragma once

#include "rowtap/snapshot.h"
#include "rowtap/stream.h"

namespace rowtap::cli {

// Writes the stream to standard output until it ends, and returns true; or until the reader of that output goes away.
// Whatever the stream throws, what it delivered before has been written.
bool print_stream(ChangeStream& stream);
bool print_stream(Snapshot& snapshot);

}  // namespace rowtap::cli

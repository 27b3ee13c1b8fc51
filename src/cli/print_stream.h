#pragma once

#include "rowtap/stream.h"

namespace rowtap::cli {

// Writes the stream to standard output until it ends, and returns true; or until the reader of that output goes away.
// Whatever the stream throws, what it delivered before has been written.
bool print_stream(ChangeStream& stream);

}  // namespace rowtap::cli

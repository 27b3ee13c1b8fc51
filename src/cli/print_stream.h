#pragma once

#include "rowtap/message_writer.h"
#include "rowtap/snapshot.h"
#include "rowtap/stream.h"

namespace rowtap::cli {

// Writes the stream to standard output until it ends, and returns true; or until the reader of that output goes away.
// Whatever the stream or the writer throws, what came before has been written.
bool print_stream(ChangeStream& stream, MessageWriter& lines);
bool print_stream(Snapshot& snapshot, MessageWriter& lines);

}  // namespace rowtap::cli

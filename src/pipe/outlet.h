#pragma once

#include <functional>

#include "pipe/pipe_context.h"
#include "pipe/pipe_keeper.h"
#include "pipe/pipe_reader.h"

namespace rowtap {

// Takes the place of a Sink and its Delivery where a consumer asks for its changes. It lasts while the pipe is halted
// and started again.
class Outlet {
 public:
  using ReaderOptions = std::function<PipeReader::Options(Checkpoint start)>;

  virtual ~Outlet() = default;

  // On the pipe's thread, until it is told to stop. The record has a checkpoint. Throws PipeStop, Error and Stopped.
  virtual void serve(PipeContext& context, PipeKeeper& keeper, const ReaderOptions& options) = 0;
  // The same for a pipe that is paused or stopped: the consumer is answered, but gets no changes.
  virtual void stand_by(PipeContext& context, PipeKeeper& keeper) = 0;
  // The pipe, which is halted, has no more use for it, and its bell must not be rung again.
  virtual void close() = 0;
};

}  // namespace rowtap

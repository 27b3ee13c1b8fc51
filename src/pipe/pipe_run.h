#pragma once

#include <memory>
#include <optional>
#include <string>

#include "pipe/delivery.h"
#include "pipe/pipe_context.h"
#include "pipe/pipe_keeper.h"

namespace rowtap {

// A pipe's thread: finds where to go on, delivers, and tries again, until it is told to stop or meets a fault.
class PipeRun {
 public:
  // Both must outlive it.
  PipeRun(PipeContext& context, PipeKeeper& keeper) noexcept : context_(&context), keeper_(&keeper) {}

  void run();

 private:
  bool attempt();
  bool survive(const Error& error);
  void stop(PipeFault fault);
  void refuse_leaks();
  void deliver();
  void serve();
  std::optional<std::string> open_sink(std::unique_ptr<Sink>& sink);
  void settle_start();
  Checkpoint stored_here(bool sink_lacks_checkpoint);
  Checkpoint stored_in_sink(const std::string& text);
  void recover(const std::string& cause, bool from_now);
  PipeReader::Options reader_options(Checkpoint start, bool is_from_sink);
  [[nodiscard]] bool ignores_case();

  PipeContext* context_;
  PipeKeeper* keeper_;
  Backoff backoff_;
  Suspicion suspicion_;
};

}  // namespace rowtap

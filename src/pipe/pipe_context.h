#pragma once

#include <string>

#include "base/stop_signal.h"
#include "base/warnings.h"
#include "pipe/pipe_config.h"
#include "pipe/tenure.h"
#include "relay/doorbell.h"
#include "relay/health_board.h"
#include "relay/source.h"
#include "state/pipe_record.h"

namespace rowtap {

// What the parts of a running pipe share. It outlives them, and what it points to outlives it.
struct PipeContext {
  const PipeConfig* config = nullptr;
  Source* source = nullptr;
  HealthBoard* board = nullptr;
  HealthBoard* catch_up_board = nullptr;
  // Rings when a relay log grows, and with `stop`.
  Doorbell* bell = nullptr;
  // Null for a pipe with a Sink.
  Outlet* outlet = nullptr;
  // Null outside a cluster.
  Tenure* tenure = nullptr;
  std::string catch_up_path;
  std::string sink_state_path;
  Warnings warnings;
  // Deliver what is in hand, and end.
  StopSignal stop;
  // The sink has had long enough for that.
  StopSignal abort;

  // Before anything goes out. Throws Stopped.
  void require_tenure() const {
    if (tenure != nullptr) tenure->require();
  }
};

// Thrown for what no retry mends.
struct PipeStop {
  PipeFault fault;
};

// Whether a pipe tries again by itself.
constexpr bool is_passing(ErrorKind kind) noexcept {
  return kind == ErrorKind::kConnection || kind == ErrorKind::kIo || kind == ErrorKind::kAccess;
}

}  // namespace rowtap

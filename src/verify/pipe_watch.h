#pragma once

#include <functional>
#include <string>

#include "state/checkpoint.h"
#include "verify/verify.h"

namespace rowtap::verify {

// A pipe's standing, with its checkpoint read.
struct Sighting {
  Sighting(SinkStanding from, const Job& job);

  // Why the sink can't be expected to mirror the source at the checkpoint; empty if it can.
  [[nodiscard]] std::string obstacle() const;
  // Whether the pipe has only gone forward since.
  [[nodiscard]] bool continues(const Sighting& earlier) const;

  SinkStanding standing;
  Checkpoint checkpoint;
};

// Looks at the pipe until it has no obstacle and `objection` gives an empty text, with a call of `pause` between looks.
// Throws ErrorKind::kSink if the pipe comes no nearer within the job's patience.
Sighting await_pipe(const Job& job, SinkVerifier& sink, const std::function<std::string(const Place&)>& objection,
                    const std::function<void()>& pause);

}  // namespace rowtap::verify

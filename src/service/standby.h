#pragma once

#include <cstdint>
#include <vector>

#include "cluster/forms.h"
#include "relay/source.h"
#include "state/pipe_record.h"

// What a node does for a source in order to be able to lead it. `records` are those of its configured pipes.
namespace rowtap {

struct Backlog {
  // The relay log has to be kept from here.
  std::uint64_t first_segment = RelayLog::kNoSegment;
  // A pipe whose next changes it lacks; empty if there is none.
  std::string lacking_pipe;
};
Backlog backlog_in(const RelayLog& log, const std::vector<const PipeRecord*>& records);

// Whether one of them is to start where the source does, and has not yet.
bool awaits_first_start(const std::vector<const PipeRecord*>& records);
// Where an empty relay log has to begin; null if none has a checkpoint.
const Checkpoint* oldest_checkpoint(const std::vector<const PipeRecord*>& records);

cluster::Fitness fitness_of(const SourceStatus& source, const Backlog& backlog);

}  // namespace rowtap

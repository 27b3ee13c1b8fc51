#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "snapshot/request.h"
#include "state/checkpoint.h"

namespace rowtap {

// One change, or without `seq` a whole transaction. For a snapshot's row, `tx` tells the table and the key.
struct ChangeName {
  std::string tx;
  std::optional<std::uint64_t> seq;

  bool operator==(const ChangeName&) const = default;
};

// What has stopped a pipe, as far as commands need to know.
struct PipeFault {
  enum class Cause : std::uint8_t {
    kOther,
    kUnknownSchema,  // The relay log lacks the columns, so another try must ask the server.
    kEmptiedSink,
    kSnapshot,
  };

  std::string message;
  Cause cause = Cause::kOther;
  // What `skip` would pass over.
  std::optional<ChangeName> change;
};

// All that the data directory holds of one pipe.
struct PipeRecord {
  std::string name;

  // The configuration that it last ran with.
  std::string source;
  std::string sink;
  std::string digest;
  TablePatterns tables;

  // Where the sink keeps one, that one counts, and this may lag.
  std::optional<Checkpoint> checkpoint;
  bool sink_has_checkpoint = false;
  // A start or a rewind that has yet to become a checkpoint: as --from, or empty for where the relay log begins.
  std::optional<std::string> start;
  // By a command, `start` or `checkpoint` counts whatever the sink says.
  bool overrides_sink = false;
  // These wait to be taken into the checkpoint, after the snapshot in it has been given up if so told.
  std::vector<SnapshotRequest> snapshots;
  bool cancels_snapshot = false;

  bool is_paused = false;
  // Only its name is left, so that a new pipe of that name ignores the sink's checkpoint.
  bool is_forgotten = false;
  std::optional<PipeFault> fault;
  std::vector<ChangeName> skips;
  std::vector<std::string> notes;
};

// As for a checkpoint.
std::string to_json(const PipeRecord& record);
PipeRecord pipe_record_from_json(std::string_view json, std::string_view where);

}  // namespace rowtap

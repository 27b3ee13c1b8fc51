#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "snapshot/request.h"
#include "state/checkpoint.h"

namespace rowtap {

// One change, or without `seq` a whole transaction. For a snapshot's row, `tx` is kRowPrefix, the table and the
// key, which is not to be shown, as a mask may hide it.
struct ChangeName {
  static constexpr std::string_view kRowPrefix = "row ";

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
    kRewind,
    kTakenCheckpoint,
  };

  std::string message;
  Cause cause = Cause::kOther;
  // What `skip` would pass over.
  std::optional<ChangeName> change;
};

// Kept after the checkpoint has taken it in, as a sink that loses its last writes loses that too.
struct SnapshotOrder {
  enum class Kind : std::uint8_t {
    kCopy,
    kFirstCopy,  // Not for a sink that already holds a checkpoint.
    kCancel,
    kClearAndCopy,
  };

  // The time, so that numbers also rise from one data directory to the next.
  std::int64_t number = 0;
  Kind kind = Kind::kCopy;
  SnapshotRequest request;
};

// All that the data directory holds of one pipe.
struct PipeRecord {
  std::string name;
  // Random. Its checkpoints carry it.
  std::string id;

  // The configuration that it last ran with.
  std::string source;
  std::string sink;
  std::string digest;
  TablePatterns tables;

  // Where the sink keeps one, that one counts, and this may lag.
  std::optional<Checkpoint> checkpoint;
  bool sink_has_checkpoint = false;
  // Where to go once it has been made a checkpoint: as --from, or empty for where the relay log begins.
  std::optional<std::string> start;
  // Else a checkpoint in the sink comes before `start`.
  bool is_rewinding = false;
  // By a command, `checkpoint` counts whatever the sink says.
  bool overrides_sink = false;
  // The next try asks the server for columns that the relay log lacks.
  bool doubts_catalog = false;
  bool has_ordered_first_copy = false;
  // Oldest first.
  std::vector<SnapshotOrder> orders;

  bool is_paused = false;
  // Only its name is left, so that a new pipe of that name ignores the sink's checkpoint.
  bool is_forgotten = false;
  std::optional<PipeFault> fault;
  std::vector<ChangeName> skips;
  std::vector<std::string> notes;

  // Of a Canal destination: the client that this pipe serves, and the filter that it last subscribed with. The
  // configured pipe serves the first client; each further one has a record of its own, named by subscriber_name().
  std::optional<std::int64_t> client_id;
  std::optional<std::string> subscription;
  // Its client was forgotten. Until another comes or it is resumed, the relay log does not wait for it.
  bool is_vacant = false;
  // Where a further client begins: behind the last start, rewind, skip or change of keys.
  std::optional<Checkpoint> origin;

  // In a cluster: Membership::node of the data directory that it last ran on.
  std::string node;

  void add_order(SnapshotOrder::Kind kind, SnapshotRequest request = {});
  [[nodiscard]] bool has_waiting_order() const noexcept {
    return !orders.empty() && (!checkpoint || checkpoint->order < orders.back().number);
  }
  void add_note(const std::string& note);
  // So that the pipe tries again.
  void clear_fault();
};

// NAME@ID, which no configured pipe can be called.
std::string subscriber_name(std::string_view destination, std::int64_t client_id);
// The configured pipe that a record belongs to.
inline std::string destination_of(const std::string& name) { return name.substr(0, name.find('@')); }

// As for a checkpoint.
std::string to_json(const PipeRecord& record);
PipeRecord pipe_record_from_json(std::string_view json, std::string_view where);

}  // namespace rowtap

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "source/place.h"

namespace rowtap {

// Names a catalog in a cluster's store; null for none.
using SchemaName = std::shared_ptr<const std::string>;

// How far a pipe has got, in the source's terms alone, so that it holds without the relay log and after a failover.
struct Checkpoint {
  Place place;
  // Transactions behind `place` that were delivered in part, as `ID@SECOND_IT_BEGAN`, each with the first `seq` that
  // was not. There is more than one only if a failover has changed their order.
  std::map<std::string, std::uint64_t> begun;
  // PipeRecord::id of the pipe that wrote it.
  std::string owner;
  // A hash of the pipe's `include` and `exclude`.
  std::string filter;
  // SnapshotMerger::progress()
  std::string snapshot;
  // The number of the last SnapshotOrder that `snapshot` has taken in.
  std::int64_t order = 0;
  // In a cluster: the tables at `place`. Whoever moves that must replace this.
  SchemaName schema;
};

// One line of JSON. Reading throws ErrorKind::kCorrupt, or kState for a newer version; `where` begins the message.
std::string to_json(const Checkpoint& checkpoint);
Checkpoint checkpoint_from_json(std::string_view json, std::string_view where);

}  // namespace rowtap

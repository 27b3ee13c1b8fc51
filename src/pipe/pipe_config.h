#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "pipe/sink.h"
#include "pipe/transform.h"
#include "rowtap/stream.h"

namespace rowtap {

// [pipe.NAME]
struct PipeConfig {
  std::string name;
  std::string source;
  // As --from; empty if not set. It counts only until there is a checkpoint.
  std::string from;
  // As --schema, for a start or a rewind that the source's history does not reach.
  std::string schema_dump;
  // Valid patterns of a TableFilter.
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  UnknownSchema unknown_schema = UnknownSchema::kStop;
  Statements statements = Statements::kStop;
  bool with_sql = false;
  // Null if changes pass as they are.
  std::shared_ptr<const TransformSettings> transform;
  std::shared_ptr<const SinkSettings> sink;
  // As in SinkContext.
  std::vector<std::string> other_checkpoints;
  // The path of a file for refused changes; without one they stop the pipe.
  std::string dead_letter;
  // Copy the rows that exist, at the first start and for tables that are added.
  bool snapshot = false;
  // Answer a purged position or an emptied sink by copying anew.
  bool recovers = false;
  // Zero for no limit.
  std::uint32_t snapshot_rate = 0;
  // A chunk reaches a sink in one batch.
  std::uint32_t snapshot_chunk_rows = 2048;

  // Differs if any setting does.
  std::string digest;
};

}  // namespace rowtap

#pragma once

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
  // The path of a file for refused changes; without one they stop the pipe.
  std::string dead_letter;
  // Differs if any setting does.
  std::string digest;
};

}  // namespace rowtap

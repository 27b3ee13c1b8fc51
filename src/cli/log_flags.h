#pragma once

#include <string>
#include <vector>

#include "cli/source_flags.h"
#include "cli/stream_flags.h"
#include "inspect/log_reader.h"
#include "inspect/selection.h"

namespace rowtap::cli {

// The files or the server that decode, stats and undo read. Each adds its own part of `stream`.
struct LogFlags {
  std::vector<std::string> paths;
  SourceFlags source;
  StreamFlags stream;

  void add_to(Flags& command);
  // With a progress bar where standard error is a terminal. May prompt. Throws ErrorKind::kUsage or kIo.
  [[nodiscard]] LogInput input() const;
};

// --op, --gtid and --where.
class SelectionFlags {
 public:
  void add_to(Flags& command, const std::string& operation_names);
  // Throws ErrorKind::kUsage.
  [[nodiscard]] Selection selection() const { return {operations_, gtids_, condition_}; }

 private:
  std::vector<std::string> operations_;
  std::string gtids_;
  std::string condition_;
};

}  // namespace rowtap::cli

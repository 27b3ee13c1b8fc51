#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/stop_signal.h"
#include "pipe/pipe_config.h"
#include "relay/source.h"
#include "rowtap/table.h"

namespace rowtap {

// A source's tables at about this time, to hold a pipe's settings against before any change has come.
struct TableSurvey {
  // Throws an Error if the server can't be asked.
  static TableSurvey of_server(const SourceConfig& source, const std::vector<const PipeConfig*>& pipes,
                               const StopSignal& stop);
  // As of the relay log's end; nothing if that has not begun.
  static std::optional<TableSurvey> of_history(Source& source);

  [[nodiscard]] TableFilter filter_of(const std::vector<std::string>& include,
                                      const std::vector<std::string>& exclude) const;

  struct Findings {
    // Each would stop the pipe at the table's first change.
    std::vector<std::string> faults;
    std::vector<std::string> warnings;
  };
  [[nodiscard]] Findings check(const PipeConfig& pipe) const;

  std::vector<Table> tables;
  bool ignores_case = false;
  // binlog_row_image; empty if it is not known.
  std::string row_image;
};

}  // namespace rowtap

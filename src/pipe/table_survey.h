#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/stop_signal.h"
#include "pipe/pipe_config.h"
#include "relay/source.h"
#include "rowtap/table.h"
#include "snapshot/request.h"

namespace rowtap {

// A source's tables at about this time, to hold a pipe's settings against before any change has come.
struct TableSurvey {
  // Of the databases that any of the filters wants. Throws an Error if the server can't be asked.
  static TableSurvey of_server(const SourceConfig& source, const std::vector<TablePatterns>& filters,
                               const StopSignal& stop);
  // As of the relay log's end; nothing if that has not begun.
  static std::optional<TableSurvey> of_history(Source& source);

  // Whether check() could find a leak.
  static bool may_leak(const PipeConfig& pipe);

  [[nodiscard]] TableFilter filter_of(const std::vector<std::string>& include,
                                      const std::vector<std::string>& exclude) const;

  struct Findings {
    // Each would stop the pipe at the table's first change.
    std::vector<std::string> faults;
    // Faults that no change would show, as hidden columns would just be delivered.
    std::vector<std::string> leaks;
    std::vector<std::string> warnings;
  };
  [[nodiscard]] Findings check(const PipeConfig& pipe) const;

  std::vector<Table> tables;
  bool ignores_case = false;
  // binlog_row_image; empty if it is not known.
  std::string row_image;
};

// Throws ErrorKind::kUsage if `tables` name none of the pipe's, or if the server refuses `where` for one of them,
// either of which would stop the pipe; and other kinds if the server can't be asked.
void check_snapshot_request(const SourceConfig& source, const PipeConfig& pipe, const std::vector<std::string>& tables,
                            const std::string& where);

}  // namespace rowtap

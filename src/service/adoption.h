#pragma once

#include <optional>

#include "pipe/pipe_config.h"
#include "pipe/table_survey.h"
#include "state/pipe_record.h"

namespace rowtap {

// Whether the pipe has never run, or has been forgotten since.
inline bool is_new(const PipeRecord& record) noexcept { return record.digest.empty(); }

// Brings a pipe's record in line with its configuration, and logs what follows from the difference. `source_has_begun`:
// its relay log has. `survey` is null if the source's tables are not known.
void adopt(PipeRecord& record, const PipeConfig& config, bool source_has_begun, const TableSurvey* survey);

}  // namespace rowtap

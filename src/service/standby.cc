#include "service/standby.h"

#include <algorithm>

#include "relay/relay_search.h"

namespace rowtap {

Backlog backlog_in(const RelayLog& log, const std::vector<const PipeRecord*>& records) {
  // One that has yet to begin may fill many segments before it is looked at again.
  if (!log.end()) return {.first_segment = 0};
  Backlog backlog{.first_segment = awaits_first_start(records) ? 0 : RelayLog::kNoSegment};
  for (const PipeRecord* record : records) {
    if (!record->checkpoint || record->is_vacant) continue;
    const std::optional<RelayReach> reach = reach_of(log, record->checkpoint->place);
    if (reach) backlog.first_segment = std::min(backlog.first_segment, reach->segment);
    if (!reach || reach->is_before_break) backlog.lacking_pipe = record->name;
  }
  return backlog;
}

bool awaits_first_start(const std::vector<const PipeRecord*>& records) {
  return std::ranges::any_of(records, [](const PipeRecord* record) { return record->start == "" && !record->fault; });
}

const Checkpoint* oldest_checkpoint(const std::vector<const PipeRecord*>& records) {
  const Checkpoint* oldest = nullptr;
  for (const PipeRecord* record : records) {
    if (!record->checkpoint || record->is_vacant) continue;
    if (oldest == nullptr || !record->checkpoint->place.has_reached(oldest->place)) oldest = &*record->checkpoint;
  }
  return oldest;
}

cluster::Fitness fitness_of(const SourceStatus& source, const Backlog& backlog) {
  constexpr double kWarmSeconds = 5;
  if (source.health.state != RunState::kRunning) return cluster::Fitness::kFailing;
  if (!backlog.lacking_pipe.empty()) return cluster::Fitness::kIncomplete;
  return source.lag_seconds.value_or(kWarmSeconds) < kWarmSeconds ? cluster::Fitness::kWarm : cluster::Fitness::kBehind;
}

}  // namespace rowtap

#include "service/standby.h"

#include <algorithm>

#include "relay/relay_search.h"

namespace rowtap {

std::uint64_t first_needed_segment(const RelayLog& log, const std::vector<const PipeRecord*>& records) {
  // One that has yet to begin may fill many segments before it is looked at again.
  std::uint64_t first = !log.end() || awaits_first_start(records) ? 0 : RelayLog::kNoSegment;
  for (const PipeRecord* record : records) {
    if (record->checkpoint && !record->is_vacant) first = std::min(first, segment_for(log, record->checkpoint->place));
  }
  return first;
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

cluster::Fitness fitness_of(const SourceStatus& source) {
  constexpr double kWarmSeconds = 5;
  if (source.health.state != RunState::kRunning) return cluster::Fitness::kFailing;
  return source.lag_seconds.value_or(kWarmSeconds) < kWarmSeconds ? cluster::Fitness::kWarm : cluster::Fitness::kBehind;
}

}  // namespace rowtap

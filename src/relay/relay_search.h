#pragma once

#include <optional>

#include "relay/relay_cursor.h"
#include "source/bound.h"

// Finds the source's places in a relay log. What can't be found for certain is left to the server.
namespace rowtap {

struct RelayFinding {
  std::optional<RelayMark> mark;
  // It may yet come.
  bool is_ahead = false;
  // The search ran into this.
  std::optional<RelayGap> gap;
};

// Segments before `first_segment` don't count.
RelayFinding find_place(const RelayLog& log, const Place& place, std::uint64_t first_segment = 0);
// The segment that has to be kept for it, or RelayLog::kNoSegment.
std::uint64_t segment_for(const RelayLog& log, const Place& place);
// The same by the newest stretch between breaks that begins early enough. Nothing if there is none.
struct RelayReach {
  std::uint64_t segment = 0;
  bool is_before_break = false;
};
std::optional<RelayReach> reach_of(const RelayLog& log, const Place& place);

// A FILE:OFFSET, a GTID set or a time, behind the last break.
std::optional<RelayMark> find_bound(const RelayLog& log, const Bound& bound);

// Of the first transaction behind `spot`; nothing if there is none.
std::optional<std::int64_t> next_commit_micros(const RelayLog& log, RelaySpot spot);

}  // namespace rowtap

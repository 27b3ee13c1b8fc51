#include "relay/relay_search.h"

#include <algorithm>

#include "source/window.h"

namespace rowtap {
namespace {

using Segments = std::span<const RelayLog::Segment>;
constexpr auto kBoundaries = SegmentReader::Wanted::kBoundaries;

// A last transaction can be checked only against another; GTIDs alone may have been used again.
bool is_at(const Place& place, const Place& wanted) {
  return (place.history.has_last || !wanted.history.has_last) && place.is_level_with(wanted);
}

// The stretches between breaks, the newest first.
std::vector<Segments> stretches_of(Segments segments) {
  std::vector<Segments> stretches;
  for (std::size_t end = segments.size(), i = end; i-- > 0;) {
    if (i != 0 && !segments[i].head.follows_break) continue;
    stretches.push_back(segments.subspan(i, end - i));
    end = i;
  }
  return stretches;
}

template <typename Predicate>
const RelayLog::Segment* last_starting(Segments segments, const Predicate& is_early_enough) {
  const auto found = std::find_if(segments.rbegin(), segments.rend(), [&](const RelayLog::Segment& segment) {
    return is_early_enough(segment.head.start.place);
  });
  return found == segments.rend() ? nullptr : &*found;
}

const RelayLog::Segment* segment_with(Segments segments, const Place& wanted) {
  return last_starting(segments, [&](const Place& start) { return wanted.has_reached(start) || is_at(start, wanted); });
}

RelayFinding scan_for(const RelayLog& log, const RelayLog::Segment& first, const Place& wanted) {
  RelayCursor cursor(log, start_of(first));
  try {
    while (!is_at(cursor.mark().at.place, wanted)) {
      const std::optional<Frame> frame = cursor.next(kBoundaries);
      if (!frame) return {.is_ahead = true};
      if (frame->kind != FrameKind::kCommit) continue;
      cursor.pass_commit();
      const Place& place = cursor.mark().at.place;
      if (!wanted.has_reached(place) && !is_at(place, wanted)) return {};
    }
  } catch (const RelayGap& gap) {
    return {.gap = gap};
  }
  return {cursor.mark()};
}

// How a place, and the transaction behind it if there is one, lie to a bound.
struct BoundTest {
  const Bound& bound;
  const ServerIdentity& server;

  [[nodiscard]] bool is_early_enough(const Place& place) const {
    if (const auto* time = std::get_if<AtTime>(&bound)) {
      return place.history.has_last && !commits_from(place.history.last, *time);
    }
    if (const auto* gtids = std::get_if<GtidSet>(&bound)) {
      return place.is_located_by_gtids() && gtids->contains(place.history.gtids);
    }
    const auto* position = std::get_if<Position>(&bound);
    return position != nullptr && place.server == server && place.position <= *position;
  }

  [[nodiscard]] bool is_met(const Place& place, const Commit* next) const {
    if (const auto* time = std::get_if<AtTime>(&bound)) return next != nullptr && commits_from(next->head, *time);
    if (const auto* gtids = std::get_if<GtidSet>(&bound))
      return place.is_located_by_gtids() && *gtids == place.history.gtids;
    return place.server == server && place.position == std::get<Position>(bound) && !place.skips_until;
  }
};

}  // namespace

RelayFinding find_place(const RelayLog& log, const Place& place, std::uint64_t first_segment) {
  std::vector<RelayLog::Segment> segments = log.segments();
  std::erase_if(segments, [&](const RelayLog::Segment& segment) { return segment.number < first_segment; });
  RelayFinding best;
  for (const Segments stretch : stretches_of(segments)) {
    const RelayLog::Segment* first = segment_with(stretch, place);
    if (first == nullptr) continue;
    RelayFinding finding = scan_for(log, *first, place);
    if (finding.mark) return finding;
    if (!best.is_ahead && !best.gap) best = std::move(finding);
  }
  return best;
}

std::uint64_t segment_for(const RelayLog& log, const Place& place) {
  const std::vector<RelayLog::Segment> segments = log.segments();
  std::uint64_t number = RelayLog::kNoSegment;
  for (const Segments stretch : stretches_of(segments)) {
    if (const RelayLog::Segment* segment = segment_with(stretch, place)) number = segment->number;
  }
  return number;
}

std::optional<RelayReach> reach_of(const RelayLog& log, const Place& place) {
  const std::vector<RelayLog::Segment> segments = log.segments();
  bool is_before_break = false;
  for (const Segments stretch : stretches_of(segments)) {
    if (const RelayLog::Segment* segment = segment_with(stretch, place)) return {{segment->number, is_before_break}};
    is_before_break = true;
  }
  return std::nullopt;
}

std::optional<RelayMark> find_bound(const RelayLog& log, const Bound& bound) {
  const std::vector<RelayLog::Segment> segments = log.segments();
  const std::optional<RelayPlace> end = log.end();
  if (segments.empty()) return std::nullopt;
  const BoundTest test{bound, end->place.server};
  const Segments stretch = stretches_of(segments).front();
  const RelayLog::Segment* first =
      last_starting(stretch, [&](const Place& start) { return test.is_early_enough(start); });
  // A log that began without a last transaction is searched for one that is early enough.
  const bool is_time = std::holds_alternative<AtTime>(bound);
  bool has_been_early = first != nullptr;
  if (first == nullptr && !is_time) return std::nullopt;
  RelayCursor cursor(log, start_of(first != nullptr ? *first : stretch.front()));
  try {
    while (!test.is_met(cursor.mark().at.place, nullptr)) {
      const std::optional<Frame> frame = cursor.next(kBoundaries);
      if (!frame) return std::nullopt;
      if (frame->kind != FrameKind::kCommit) continue;
      if (test.is_met(cursor.mark().at.place, &cursor.commit())) break;
      cursor.pass_commit();
      has_been_early = true;
      if (!is_time && !test.is_early_enough(cursor.mark().at.place)) return std::nullopt;
    }
  } catch (const RelayGap&) {
    return std::nullopt;
  }
  return has_been_early ? std::optional(cursor.mark()) : std::nullopt;
}

std::optional<std::int64_t> next_commit_micros(const RelayLog& log, RelaySpot spot) {
  // Without the place, the cursor can't cross into the next segment, so each is read by itself.
  for (auto segment = log.segment_from(spot.segment); segment; segment = log.segment_from(segment->number + 1)) {
    try {
      constexpr std::size_t kPeekBytes = 4096;
      SegmentReader reader(log.path_of(segment->number), kPeekBytes);
      reader.seek(segment->number == spot.segment ? spot.offset : segment->first_offset);
      while (const std::optional<Frame> frame = reader.next(segment->size, kBoundaries)) {
        if (frame->kind != FrameKind::kCommit) continue;
        Commit commit;
        read_commit(*frame, {}, commit);
        return commit.head.commit_micros;
      }
    } catch (const Error&) {
      continue;  // The pipe reports damage when it gets there.
    }
  }
  return std::nullopt;
}

}  // namespace rowtap

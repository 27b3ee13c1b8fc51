#pragma once

#include <optional>
#include <string>

#include "relay/relay_log.h"
#include "relay/segment_reader.h"

namespace rowtap {

// Thrown where a relay log does not go on from a place, so that only the server can.
struct RelayGap {
  // Empty for a break, which the intake has reported.
  std::string damage;
  // The first segment that may be sound.
  std::uint64_t next_segment = 0;
};

// A boundary in a relay log, in its terms and in the source's.
struct RelayMark {
  RelaySpot spot;
  RelayPlace at;
};

RelayMark start_of(const RelayLog::Segment& segment);

// Walks the frames of a relay log, across segments, up to what is published. Throws RelayGap.
class RelayCursor {
 public:
  // `log` must outlive it.
  RelayCursor(const RelayLog& log, RelayMark mark) : log_(&log), mark_(std::move(mark)) {}

  // Nothing at the head of the log. The cursor passes frames of the kinds kHead and kPlace by itself, and stays before
  // a commit, whose body then holds its records alone.
  std::optional<Frame> next(SegmentReader::Wanted wanted);
  // After a commit.
  [[nodiscard]] const Commit& commit() const noexcept { return commit_; }
  void pass_commit();

  [[nodiscard]] const RelayMark& mark() const noexcept { return mark_; }
  [[nodiscard]] bool ignores_case() const noexcept { return ignores_case_; }
  // In the segment of the last frame.
  StoredPlan plan_at(std::uint64_t offset);
  [[noreturn]] void fail_damaged(std::string_view damage) const;

 private:
  std::optional<Frame> read(SegmentReader::Wanted wanted);
  void open();
  void enter_next_segment();

  const RelayLog* log_;
  RelayMark mark_;
  std::optional<SegmentReader> reader_;
  RelayLog::Extent extent_;
  bool ignores_case_ = false;
  Commit commit_;
};

}  // namespace rowtap

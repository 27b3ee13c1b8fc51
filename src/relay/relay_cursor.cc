#include "relay/relay_cursor.h"

#include "base/fail.h"

namespace rowtap {

RelayMark start_of(const RelayLog::Segment& segment) {
  return {{segment.number, segment.first_offset}, segment.head.start};
}

void RelayCursor::fail_damaged(std::string_view damage) const {
  throw RelayGap{
      fmt::format("{} is damaged behind offset {}: {}", log_->path_of(mark_.spot.segment), mark_.spot.offset, damage),
      mark_.spot.segment + 1};
}

std::optional<Frame> RelayCursor::next(SegmentReader::Wanted wanted) {
  try {
    return read(wanted);
  } catch (const Error& error) {
    fail_damaged(error.what());
  }
}

void RelayCursor::open() {
  const std::optional<RelayLog::Segment> segment = log_->segment_from(mark_.spot.segment);
  if (!segment || segment->number != mark_.spot.segment) throw RelayGap{{}, mark_.spot.segment + 1};
  ignores_case_ = segment->head.ignores_case;
  reader_.emplace(log_->path_of(mark_.spot.segment));
  reader_->seek(mark_.spot.offset);
  extent_ = {mark_.spot.offset, false};
}

std::optional<Frame> RelayCursor::read(SegmentReader::Wanted wanted) {
  if (!reader_) open();
  if (reader_->offset() == extent_.size && !extent_.is_closed) {
    const std::optional<RelayLog::Extent> extent = log_->extent(mark_.spot.segment);
    if (!extent) throw RelayGap{{}, mark_.spot.segment + 1};
    extent_ = *extent;
  }
  std::optional<Frame> frame = reader_->next(extent_.size, wanted);
  if (!frame) {
    if (!extent_.is_closed) return std::nullopt;
    enter_next_segment();
    return Frame{FrameKind::kHead};
  }
  if (frame->kind == FrameKind::kCommit) {
    frame->body = read_commit(*frame, mark_.at.place, commit_).rest();
  } else if (pass_frame(*frame, mark_.at, commit_)) {
    mark_.spot.offset = reader_->offset();
  }
  return frame;
}

void RelayCursor::pass_commit() {
  commit_.pass(mark_.at);
  mark_.spot.offset = reader_->offset();
}

void RelayCursor::enter_next_segment() {
  const std::optional<RelayLog::Segment> next = log_->segment_from(mark_.spot.segment + 1);
  if (!next || next->head.follows_break) throw RelayGap{{}, mark_.spot.segment + 1};
  // A power loss may cut a file between two frames, or take it whole.
  const Place& there = next->head.start.place;
  const Place& here = mark_.at.place;
  if (there.server != here.server || there.position != here.position || there.mark != here.mark) {
    fail_damaged("its end, or the segment behind it, is missing");
  }
  mark_ = start_of(*next);
  open();
}

StoredPlan RelayCursor::plan_at(std::uint64_t offset) {
  try {
    constexpr std::size_t kUsualBytes = 4096;
    SegmentReader reader(reader_->file().path(), kUsualBytes);
    reader.seek(offset);
    const std::optional<Frame> frame = reader.next(extent_.size);
    if (!frame || frame->kind != FrameKind::kPlan) fail(ErrorKind::kCorrupt, "rows come without their table");
    StoredPlan plan;
    ByteReader body(frame->body);
    rowtap::read(body, plan);
    return plan;
  } catch (const Error& error) {
    fail_damaged(error.what());
  }
}

}  // namespace rowtap

#include "relay/segment_reader.h"

#include <algorithm>

#include "base/fail.h"
#include "state/database.h"

namespace rowtap {

SegmentReader::SegmentReader(const std::string& path, std::size_t read_ahead_bytes)
    : file_(path, DiskFile::Mode::kRead), read_ahead_bytes_(read_ahead_bytes) {}

// The next `count` bytes.
Bytes SegmentReader::view(std::uint64_t count, std::uint64_t end) {
  if (offset_ > end || count > end - offset_) fail(ErrorKind::kCorrupt, "a frame runs past the segment's end");
  if (offset_ < window_offset_ || offset_ + count > window_offset_ + window_.size()) {
    const std::size_t wanted =
        std::min<std::uint64_t>(std::max<std::uint64_t>(count, read_ahead_bytes_), end - offset_);
    window_.clear();
    window_.shrink_to(std::max(wanted, 4 * read_ahead_bytes_));
    window_offset_ = offset_;
    char* const room = window_.reserve(wanted);
    window_.commit(room + file_.read_at(offset_, {room, wanted}));
    if (window_.size() < count) fail(ErrorKind::kCorrupt, "the file has been shortened");
  }
  return window_.bytes().subspan(offset_ - window_offset_, count);
}

SegmentHead SegmentReader::read_head() {
  const std::uint64_t end = file_.size();
  offset_ = 0;
  ByteReader prefix(view(kSegmentPrefixBytes, end));
  const bool has_magic = prefix.text(kSegmentMagic.size()) == kSegmentMagic;
  const std::uint32_t version = prefix.u32();
  if (!has_magic || prefix.u32() != ~version) fail(ErrorKind::kCorrupt, "it does not begin as a segment does");
  require_known_version(file_.path(), version, kSegmentVersion);
  offset_ = kSegmentPrefixBytes;
  const std::optional<Frame> frame = next(end);
  if (!frame || frame->kind != FrameKind::kHead) fail(ErrorKind::kCorrupt, "its head is missing");
  SegmentHead head;
  ByteReader body(frame->body);
  read(body, head);
  return head;
}

std::optional<Frame> SegmentReader::next(std::uint64_t end, Wanted wanted) {
  if (offset_ == end) return std::nullopt;
  ByteReader header(view(kFrameHeaderBytes, end));
  const std::uint32_t checksum = header.u32();
  const std::uint64_t size = kFrameHeaderBytes + header.u32();
  Frame frame{header.read<FrameKind>(), offset_};
  if (wanted == Wanted::kAll || (frame.kind != FrameKind::kPlan && frame.kind != FrameKind::kRecords)) {
    const Bytes whole = view(size, end);
    if (crc32(0, whole.subspan(4)) != checksum) fail(ErrorKind::kCorrupt, "a frame's checksum is wrong");
    frame.body = whole.subspan(kFrameHeaderBytes);
  }
  offset_ += size;
  return frame;
}

ByteReader read_commit(const Frame& frame, const Place& before, Commit& commit) {
  ByteReader body(frame.body);
  read(body, commit);
  commit.head.start.file = before.position.file;
  return body;
}

bool pass_frame(const Frame& frame, RelayPlace& at, Commit& scratch) {
  if (frame.kind == FrameKind::kPlace) {
    ByteReader body(frame.body);
    read(body, at);
    return true;
  }
  if (frame.kind != FrameKind::kCommit) return false;
  read_commit(frame, at.place, scratch);
  scratch.pass(at);
  return true;
}

}  // namespace rowtap

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "relay/frames.h"
#include "state/disk_file.h"

namespace rowtap {

struct Frame {
  FrameKind kind = FrameKind::kHead;
  std::uint64_t offset = 0;
  // Empty if it was passed over.
  Bytes body;
};

// The frames of one segment, in order. Damage throws ErrorKind::kCorrupt, without a place.
class SegmentReader {
 public:
  enum class Wanted : std::uint8_t { kAll, kBoundaries };

  explicit SegmentReader(const std::string& path, std::size_t read_ahead_bytes = std::size_t{256} << 10);

  // From the file's start. Throws ErrorKind::kState for a newer format.
  SegmentHead read_head();

  // The next frame, unless `end` has been reached; nothing behind `end` is read. Its body lasts until the next call.
  // For kBoundaries, frames that hold only plans or records are neither read nor verified.
  std::optional<Frame> next(std::uint64_t end, Wanted wanted = Wanted::kAll);

  [[nodiscard]] std::uint64_t offset() const noexcept { return offset_; }
  void seek(std::uint64_t offset) noexcept { offset_ = offset; }
  [[nodiscard]] const DiskFile& file() const noexcept { return file_; }

 private:
  Bytes view(std::uint64_t count, std::uint64_t end);

  DiskFile file_;
  std::size_t read_ahead_bytes_;
  std::uint64_t offset_ = 0;
  Buffer window_;
  std::uint64_t window_offset_ = 0;
};

// Reads a frame's commit into `commit`, and leaves the rest of its body. `before` is the place before the transaction.
ByteReader read_commit(const Frame& frame, const Place& before, Commit& commit);
// Moves `at` behind the frame. False if that is no boundary between transactions.
bool pass_frame(const Frame& frame, RelayPlace& at, Commit& scratch);

}  // namespace rowtap

#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/warnings.h"
#include "relay/doorbell.h"
#include "relay/frames.h"
#include "relay/relay_limits.h"
#include "state/disk_file.h"

namespace rowtap {

// A boundary between transactions in one relay log.
struct RelaySpot {
  std::uint64_t segment = 0;
  std::uint64_t offset = 0;

  auto operator<=>(const RelaySpot&) const = default;
};

// The segments of a relay log: which there are, how much of each may be read, and when they go. One thread writes; all
// else is for any thread. Nothing waits for the disk: what a power loss takes is fetched again.
class RelayLog {
 public:
  static constexpr std::uint64_t kNoSegment = std::numeric_limits<std::uint64_t>::max();

  struct Segment {
    std::uint64_t number = 0;
    SegmentHead head;
    // Behind the head.
    std::uint64_t first_offset = 0;
    std::uint64_t size = 0;
  };

  // A reader's claim: segments from its own on are kept, at first all of them, and its bell rings when the log grows.
  class Hold {
   public:
    // Both must outlive it.
    Hold(RelayLog& log, Doorbell& bell);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

    void keep_from(std::uint64_t segment);

   private:
    friend class RelayLog;

    RelayLog* log_;
    Doorbell* bell_;
    std::uint64_t segment_ = 0;
  };

  // Finds the log's end, cutting off what a crash left behind it. Throws ErrorKind::kIo or kState.
  RelayLog(std::string directory, RelayLimits limits, const Warnings& warnings);

  // While nothing writes or trims.
  void set_limits(const RelayLimits& limits) noexcept { limits_ = limits; }

  // For the writer. Appended bytes can be read once they are published; after a failure, discard them.
  void start_segment(const SegmentHead& head);
  void append(Bytes bytes);
  void publish(const RelayPlace& end);
  void discard_unpublished();
  // Of the next byte that is appended.
  [[nodiscard]] std::uint64_t write_offset() const noexcept { return write_offset_; }
  // Whether the newest segment is due to be closed.
  [[nodiscard]] bool is_segment_due(std::int64_t now) const noexcept;

  // Nothing until the first segment has been started.
  [[nodiscard]] std::optional<RelayPlace> end() const;
  [[nodiscard]] std::vector<Segment> segments() const;
  // The first from that number on.
  [[nodiscard]] std::optional<Segment> segment_from(std::uint64_t number) const;
  struct Extent {
    std::uint64_t size = 0;
    bool is_closed = false;
  };
  // Nothing if the segment is gone.
  [[nodiscard]] std::optional<Extent> extent(std::uint64_t segment) const;
  [[nodiscard]] std::string path_of(std::uint64_t segment) const;
  [[nodiscard]] RelaySpot head() const;
  [[nodiscard]] std::uint64_t bytes_behind(RelaySpot spot) const;
  [[nodiscard]] std::size_t segment_count() const;

  // Removes what every reader has passed, as far as it is beyond the limits, or all of it if room is `needed`.
  void trim(bool needed = false);
  [[nodiscard]] bool is_at_cap() const;
  // Sinks and checkpoints may share the disk, so the log leaves them the last of it.
  [[nodiscard]] bool is_disk_full() const;
  [[nodiscard]] const std::string& directory() const noexcept { return directory_; }
  // Brings the closed segments to the disk, and the newest too if `all`. For one thread at a time.
  void sync(bool all);
  void ring_readers();

 private:
  void recover(const Warnings& warnings);
  void find_end(Segment& segment, const Warnings& warnings);

  const std::string directory_;
  RelayLimits limits_;

  mutable std::mutex mutex_;
  std::deque<Segment> segments_;
  std::uint64_t total_bytes_ = 0;
  RelayPlace end_;
  std::vector<Hold*> holds_;

  DiskFile file_;
  std::uint64_t next_number_ = 1;
  std::uint64_t write_offset_ = 0;
  std::uint64_t first_offset_ = 0;
  std::int64_t opened_micros_ = 0;

  std::uint64_t first_unsynced_ = 0;
};

}  // namespace rowtap

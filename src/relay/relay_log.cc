#include "relay/relay_log.h"

#include <algorithm>
#include <filesystem>

#include "base/archive.h"
#include "base/fail.h"
#include "relay/segment_reader.h"
#include "source/bound.h"

namespace rowtap {
namespace {

constexpr std::string_view kStem = "relay";
constexpr std::uint64_t kLargestSegmentBytes = std::uint64_t{64} << 20;
constexpr std::uint64_t kSmallestSegmentBytes = std::uint64_t{64} << 10;
constexpr std::uintmax_t kMostReservedBytes = std::uintmax_t{128} << 20;
constexpr std::size_t kHeadReadBytes = 4096;

std::vector<std::uint64_t> segment_numbers_in(const std::string& directory) {
  std::vector<std::uint64_t> numbers;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(directory, error)) {
    const std::optional<LogName> name = LogName::parse(entry.path().filename().string());
    if (name && name->stem == kStem) numbers.push_back(name->number);
  }
  if (error) fail(ErrorKind::kIo, "{}: can't list it: {}; check its permissions", directory, error.message());
  std::ranges::sort(numbers);
  return numbers;
}

std::int64_t micros_of(std::chrono::milliseconds duration) { return std::chrono::microseconds(duration).count(); }

}  // namespace

RelayLog::Hold::Hold(RelayLog& log, Doorbell& bell) : log_(&log), bell_(&bell) {
  const std::scoped_lock lock(log_->mutex_);
  log_->holds_.push_back(this);
}

RelayLog::Hold::~Hold() {
  const std::scoped_lock lock(log_->mutex_);
  std::erase(log_->holds_, this);
}

void RelayLog::Hold::keep_from(std::uint64_t segment) {
  const std::scoped_lock lock(log_->mutex_);
  segment_ = segment;
}

RelayLog::RelayLog(std::string directory, RelayLimits limits, const Warnings& warnings)
    : directory_(std::move(directory)), limits_(limits) {
  make_directory(directory_);
  recover(warnings);
}

void RelayLog::recover(const Warnings& warnings) {
  std::vector<std::pair<std::string, std::string>> headless;
  for (const std::uint64_t number : segment_numbers_in(directory_)) {
    next_number_ = number + 1;
    SegmentReader reader(path_of(number), kHeadReadBytes);
    try {
      SegmentHead head = reader.read_head();
      segments_.push_back({number, std::move(head), reader.offset(), reader.file().size()});
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kCorrupt) throw;
      headless.emplace_back(path_of(number), reader.file().size() == 0 ? "" : error.what());
    }
  }
  // Only now, so that a log with a segment from a newer release is left whole.
  for (const auto& [path, damage] : headless) {
    if (!damage.empty())
      warnings.warn(fmt::format("{} is damaged: {}; what it held will be fetched again", path, damage));
    remove_path(path);
  }
  if (segments_.empty()) return;
  Segment& newest = segments_.back();
  find_end(newest, warnings);
  file_ = DiskFile(path_of(newest.number), DiskFile::Mode::kWrite);
  file_.truncate(newest.size);
  next_number_ = newest.number + 1;
  write_offset_ = newest.size;
  first_offset_ = newest.first_offset;
  opened_micros_ = newest.head.opened_micros;
  first_unsynced_ = newest.number;
  for (const Segment& segment : segments_) total_bytes_ += segment.size;
}

void RelayLog::find_end(Segment& segment, const Warnings& warnings) {
  SegmentReader reader(path_of(segment.number));
  reader.seek(segment.first_offset);
  const std::uint64_t file_size = std::exchange(segment.size, segment.first_offset);
  end_ = segment.head.start;
  try {
    Commit commit;
    while (const std::optional<Frame> frame = reader.next(file_size)) {
      if (pass_frame(*frame, end_, commit)) segment.size = reader.offset();
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt) throw;
    warnings.warn(fmt::format("{} is damaged or cut off at offset {}: {}; the rest will be fetched again",
                              reader.file().path(), reader.offset(), error.what()));
  }
}

std::string RelayLog::path_of(std::uint64_t segment) const {
  return fmt::format("{}/{}.{:010}", directory_, kStem, segment);
}

void RelayLog::start_segment(const SegmentHead& head) {
  Buffer bytes;
  bytes.append(kSegmentMagic);
  ArchiveWriter{bytes}(kSegmentVersion, ~kSegmentVersion);
  const std::size_t frame = start_frame(bytes);
  write(bytes, head);
  finish_frame(bytes, frame, FrameKind::kHead);

  DiskFile file(path_of(next_number_), DiskFile::Mode::kWrite);
  file.truncate(0);
  file.write_at(0, bytes.bytes());
  file_ = std::move(file);
  first_offset_ = write_offset_ = bytes.size();
  opened_micros_ = head.opened_micros;
  {
    const std::scoped_lock lock(mutex_);
    segments_.push_back({next_number_++, head, first_offset_, first_offset_});
    total_bytes_ += first_offset_;
    end_ = head.start;
  }
  ring_readers();
}

void RelayLog::append(Bytes bytes) {
  file_.write_at(write_offset_, bytes);
  write_offset_ += bytes.size();
}

void RelayLog::publish(const RelayPlace& end) {
  {
    const std::scoped_lock lock(mutex_);
    total_bytes_ += write_offset_ - std::exchange(segments_.back().size, write_offset_);
    end_ = end;
  }
  ring_readers();
}

void RelayLog::discard_unpublished() {
  if (!file_.is_open()) return;
  write_offset_ = head().offset;
  file_.truncate(write_offset_);
}

bool RelayLog::is_segment_due(std::int64_t now) const noexcept {
  // Only whole segments can be removed, so each is a small part of every limit.
  const std::uint64_t limit =
      limits_.keep_bytes == 0 ? limits_.most_bytes : std::min(limits_.keep_bytes, limits_.most_bytes);
  const std::int64_t longest =
      micros_of(std::max<std::chrono::milliseconds>(limits_.keep_for / 8, std::chrono::seconds(1)));
  return write_offset_ > first_offset_ &&
         (write_offset_ >= std::clamp(limit / 8, kSmallestSegmentBytes, kLargestSegmentBytes) ||
          now - opened_micros_ >= longest);
}

std::optional<RelayPlace> RelayLog::end() const {
  const std::scoped_lock lock(mutex_);
  return segments_.empty() ? std::nullopt : std::optional(end_);
}

std::vector<RelayLog::Segment> RelayLog::segments() const {
  const std::scoped_lock lock(mutex_);
  return {segments_.begin(), segments_.end()};
}

std::optional<RelayLog::Segment> RelayLog::segment_from(std::uint64_t number) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::lower_bound(segments_, number, {}, &Segment::number);
  return found == segments_.end() ? std::nullopt : std::optional(*found);
}

std::optional<RelayLog::Extent> RelayLog::extent(std::uint64_t segment) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::lower_bound(segments_, segment, {}, &Segment::number);
  if (found == segments_.end() || found->number != segment) return std::nullopt;
  return Extent{found->size, segment != segments_.back().number};
}

RelaySpot RelayLog::head() const {
  const std::scoped_lock lock(mutex_);
  return segments_.empty() ? RelaySpot{} : RelaySpot{segments_.back().number, segments_.back().size};
}

std::uint64_t RelayLog::bytes_behind(RelaySpot spot) const {
  const std::scoped_lock lock(mutex_);
  std::uint64_t bytes = 0;
  for (const Segment& segment : segments_) {
    if (segment.number < spot.segment) continue;
    const std::uint64_t from = spot.segment == segment.number ? spot.offset
                               : spot.segment == 0            ? 0
                                                              : segment.first_offset;
    bytes += segment.size - std::min(from, segment.size);
  }
  return bytes;
}

std::size_t RelayLog::segment_count() const {
  const std::scoped_lock lock(mutex_);
  return segments_.size();
}

void RelayLog::trim(bool needed) {
  const std::int64_t oldest_kept = now_micros() - micros_of(limits_.keep_for);
  for (;;) {
    std::uint64_t number = 0;
    {
      const std::scoped_lock lock(mutex_);
      if (segments_.size() < 2) return;
      number = segments_.front().number;
      if (std::ranges::any_of(holds_, [&](const Hold* hold) { return hold->segment_ <= number; })) return;
      const bool is_too_large = total_bytes_ > limits_.keep_bytes || total_bytes_ >= limits_.most_bytes;
      // A segment's last transaction came before the next segment was opened.
      if (!needed && !is_too_large && segments_[1].head.opened_micros > oldest_kept) return;
      total_bytes_ -= segments_.front().size;
      segments_.pop_front();
    }
    remove_path(path_of(number));
  }
}

bool RelayLog::is_at_cap() const {
  const std::scoped_lock lock(mutex_);
  return total_bytes_ >= limits_.most_bytes && segments_.size() > 1;
}

bool RelayLog::is_disk_full() const {
  std::error_code error;
  const std::filesystem::space_info disk = std::filesystem::space(directory_, error);
  return !error && disk.available < std::min(disk.capacity / 20, kMostReservedBytes);
}

void RelayLog::sync(bool all) {
  const std::uint64_t newest = head().segment;
  while (const std::optional<Segment> segment = segment_from(first_unsynced_)) {
    if (segment->number >= newest && !all) return;
    first_unsynced_ = segment->number + 1;
    try {
      DiskFile(path_of(segment->number), DiskFile::Mode::kRead).sync();
    } catch (const Error&) {
      if (extent(segment->number)) throw;
    }
  }
}

void RelayLog::ring_readers() {
  const std::scoped_lock lock(mutex_);
  for (Hold* hold : holds_) hold->bell_->ring();
}

}  // namespace rowtap

#include "binlog/file_source.h"

#include <utility>

#include "base/fail.h"
#include "binlog/control_events.h"
#include "binlog/fail_at.h"
#include "binlog/log_files.h"
#include "charset/charset.h"

namespace rowtap {
namespace {

// Small enough to stay in the processor's cache while it is checked and copied.
constexpr std::size_t kReadBytes = std::size_t{128} << 10;
constexpr std::string_view kMagic = "\xfe\x62\x69\x6e";
constexpr std::string_view kEncryptedMagic = "\xfd\x62\x69\x6e";

[[noreturn]] void fail_encrypted() {
  fail(ErrorKind::kUnsupported, "the binlog is encrypted; read it through its server with rowtap tail");
}

}  // namespace

FileSource::FileSource(std::vector<std::string> paths, Warnings& warnings)
    : paths_(std::move(paths)), warnings_(&warnings) {}

EventSource::Status FileSource::next(std::chrono::milliseconds wait) {
  const Bytes event = ordinary_event();
  if (event.empty()) return next_of_any_kind(wait);
  try {
    cursor().advance(event);
  } catch (const Error& error) {
    fail_at(path(), offset_, error);
  }
  last_end_position_ = cursor().event().end_position;
  consume(event.size());
  return Status::kEvent;
}

// The next event if it is all there, in the middle of a file, and says nothing about the log itself; else nothing.
Bytes FileSource::ordinary_event() const noexcept {
  constexpr std::size_t kTypeOffset = 4;
  constexpr std::size_t kSizeOffset = 9;
  const Bytes bytes = ahead();
  if (bytes.size() < kEventHeaderBytes || offset_ <= kFirstEventOffset || current_.closed || payload_bytes_left_ > 0) {
    return {};
  }
  const EventRole role = role_of(static_cast<EventType>(bytes[kTypeOffset]));
  const auto size = load<std::uint32_t>(&bytes[kSizeOffset]);
  const bool is_ordinary = role != EventRole::kControl && role != EventRole::kPayload && size >= kEventHeaderBytes;
  return is_ordinary && size <= bytes.size() ? bytes.first(size) : Bytes();
}

[[gnu::noinline]] EventSource::Status FileSource::next_of_any_kind(std::chrono::milliseconds wait) {
  cursor().settle();
  for (;;) {
    if (!input_ && opened_ == paths_.size()) return Status::kEnd;
    if (!input_) open_next_file();
    try {
      const Status status = read(wait.count() != 0);
      if (status != Status::kEnd) return status;
    } catch (const Error& error) {
      fail_at(path(), offset_, error);
    }
    input_.reset();
  }
}

void FileSource::open_next_file() {
  input_ = open_input(paths_[opened_++]);
  buffer_.clear();
  consumed_ = 0;
  offset_ = 0;
  payload_bytes_left_ = 0;
}

// kEnd stands for the end of one file.
EventSource::Status FileSource::read(bool may_wait) {
  const auto would_wait_for = [&](std::size_t count) {
    return ahead().size() < count && !may_wait && !input_->ready();
  };
  if (payload_bytes_left_ > 0) return read_payload_part();
  if (would_wait_for(kEventHeaderBytes)) return Status::kIdle;
  const bool has_header = fill(kEventHeaderBytes);
  // Files may also come joined, as from cat.
  if (offset_ == 0 || (current_.closed && !cursor().is_relay_log() && as_text(ahead()).starts_with(kMagic))) {
    read_magic();
    return read(may_wait);
  }
  if (!has_header) {
    if (!ahead().empty()) end_inside_event();
    // Before another file, that shows as a gap.
    if (opened_ == paths_.size() && !current_.closed && !current_.in_use && !cursor().in_transaction() &&
        !cursor().is_relay_log()) {
      warnings_->warn(fmt::format(
          "{}:{}: the file ends without a closing event, so it is cut short or its server crashed", path(), offset_));
    }
    return Status::kEnd;
  }
  const Event header = parse_event_header(ahead());
  if (would_wait_for(header.size)) return Status::kIdle;
  return read_event(header);
}

void FileSource::read_magic() {
  const std::string_view start = as_text(ahead());
  if (start.starts_with(kEncryptedMagic)) fail_encrypted();
  if (!start.starts_with(kMagic)) {
    fail(ErrorKind::kUnsupported,
         "this is not a binlog{}; give a binlog or relay log, plain or packed by gzip or zstd, or an index file",
         start.empty() ? " (it is empty)" : "");
  }
  const bool is_joined = offset_ != 0 && !current_.announced_successor.empty();
  std::string name = is_joined ? current_.announced_successor
                               : Charset::named("utf8mb4", Flavor::kMySql)->to_utf8(log_name_of(path()));
  if (!current_.name.empty()) previous_ = current_;
  current_ = {.name = name};
  gap_reported_ = false;
  last_end_position_ = 0;
  offset_ = 0;
  consume(kMagic.size());
  cursor().enter_file(std::move(name));
}

EventSource::Status FileSource::read_event(const Event& header) {
  const bool is_first = offset_ == kFirstEventOffset;
  if (is_first && header.type == EventType::kStartV3) {
    fail(ErrorKind::kUnsupported, "the binlog is from before MySQL 5.0 and holds no rows; read it with mysqlbinlog");
  }
  if (is_first && header.type != EventType::kFormatDescription) {
    fail(ErrorKind::kCorrupt, "the file does not start with a format description");
  }
  if (header.size > ahead().size()) require_plausible_size(header);
  if (header.type == EventType::kTransactionPayload && header.size > 2 * kReadBytes) {
    payload_bytes_left_ = payload_size_ = header.size;
    payload_checksum_ = 0;
    return read_payload_part();
  }
  if (!fill(header.size)) {
    end_inside_event();
    return Status::kEnd;
  }
  const Bytes bytes = ahead().first(header.size);
  if (is_first && previous_ && !gap_reported_ && !follows_previous_file(parse_event_header(bytes))) return report_gap();

  const bool lists_gtids = header.type == EventType::kPreviousGtids || header.type == EventType::kGtidList;
  const bool compares_gtids = lists_gtids && previous_ && !gap_reported_ && !cursor().is_relay_log() &&
                              cursor().history().is_located_by_gtids();
  const std::optional<GtidSet> gtids_before = compares_gtids ? std::optional(cursor().gtids()) : std::nullopt;
  cursor().advance(bytes);

  const Event& event = cursor().event();
  // A copy fetched from the server is decrypted, and has this event marked as ignorable.
  if (event.type == EventType::kStartEncryption && !event.has(Event::kIgnorable)) fail_encrypted();
  if (is_first) current_.in_use = event.has(Event::kInUse);
  if (is_first) current_.opened_at = event.timestamp;
  current_.closed = event.type == EventType::kRotate || event.type == EventType::kStop;
  if (current_.closed) current_.closed_at = event.timestamp;
  if (event.type == EventType::kRotate) current_.announced_successor = parse_rotate(event).file;
  last_end_position_ = event.end_position;
  consume(header.size);
  if (gtids_before && !gtids_before->contains(parse_previous_gtids(event))) return report_gap();
  return Status::kEvent;
}

EventSource::Status FileSource::read_payload_part() {
  const std::size_t trailer = cursor().format().checksums ? kChecksumBytes : 0;
  const bool is_first = payload_bytes_left_ == payload_size_;
  const bool is_last = payload_bytes_left_ <= kReadBytes + trailer;
  const std::size_t count = is_last ? payload_bytes_left_ : kReadBytes;
  if (!fill(count)) {
    end_inside_event();
    return Status::kEnd;
  }
  const Bytes part = ahead().first(is_last ? count - trailer : count);
  payload_checksum_ = crc32(payload_checksum_, part);
  if (is_last && trailer != 0) require_checksum(payload_checksum_, ahead().subspan(part.size()));
  cursor().advance_part(part, is_first, is_last);
  payload_bytes_left_ -= count;
  consumed_ += count;
  if (is_last) offset_ += payload_size_;
  last_end_position_ = cursor().event().end_position;
  current_.closed = false;
  return Status::kEvent;
}

// A damaged size must neither fill the memory nor pass for an event that is still being written.
void FileSource::require_plausible_size(const Event& header) const {
  if (cursor().is_relay_log() || last_end_position_ == 0 || header.end_position == 0) return;
  if (header.size > static_cast<std::uint32_t>(header.end_position - last_end_position_)) {
    fail(ErrorKind::kCorrupt, "the event's size of {} bytes disagrees with its end position", header.size);
  }
}

void FileSource::end_inside_event() {
  if (!current_.in_use) fail(ErrorKind::kCorrupt, "the file is cut off inside an event");
  warnings_->warn(fmt::format(
      "{}:{}: the file is still in use, or its server crashed, and its last event is incomplete", path(), offset_));
}

bool FileSource::follows_previous_file(const Event& format_description) const {
  const auto before = LogName::parse(previous_->name);
  const auto now = LogName::parse(current_.name);
  const bool same_series = before && now && before->stem == now->stem;
  // Numbers start again after a reset, but times don't.
  if (same_series && now->number <= before->number && format_description.timestamp <= previous_->opened_at) {
    fail(ErrorKind::kUsage,
         "the file comes after {}, so it is given twice or out of order; give each once, oldest first",
         previous_->name);
  }
  if (same_series && now->number != before->number + 1) return false;
  if (cursor().is_relay_log()) return same_series;
  if (!previous_->closed) {
    // Only a crash leaves a file unfinished. Else this is a copy that was cut short, or made too early.
    return same_series && parse_format(ahead().first(format_description.size)).follows_restart;
  }
  // Renamed files: a server opens the next file in the moment that it closes the last.
  return same_series || current_.name == previous_->announced_successor ||
         format_description.timestamp - previous_->closed_at <= 1;
}

EventSource::Status FileSource::report_gap() {
  gap_reported_ = true;
  warnings_->warn(fmt::format(
      "{}: there is a gap, as this file does not continue where {} ends; the changes in between are missing, and the "
      "table definitions read so far no longer count",
      path(), previous_->name));
  return Status::kGap;
}

// False if the file ends first. Memory is taken as bytes arrive, never on the word of a length.
bool FileSource::fill(std::size_t count) {
  if (ahead().size() >= count) return true;
  buffer_.erase_front(std::exchange(consumed_, 0));
  if (count <= kReadBytes) buffer_.shrink_to(4 * kReadBytes);
  while (buffer_.size() < count) {
    char* const room = buffer_.reserve(kReadBytes);
    const std::size_t received = input_->read({room, kReadBytes});
    if (received == 0) return false;
    buffer_.commit(room + received);
  }
  return true;
}

void FileSource::consume(std::size_t count) noexcept {
  consumed_ += count;
  offset_ += count;
}

}  // namespace rowtap

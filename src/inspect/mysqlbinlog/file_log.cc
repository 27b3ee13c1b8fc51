#include "inspect/mysqlbinlog/file_log.h"

#include <algorithm>

#include "base/input.h"
#include "binlog/fail_at.h"
#include "binlog/log_files.h"

namespace rowtap::mysqlbinlog {
namespace {

constexpr std::size_t kReadBytes = std::size_t{128} << 10;
constexpr std::string_view kMagic = "\xfe\x62\x69\x6e";

class FileLog {
 public:
  FileLog(const std::string& path, Script& script, Warnings& warnings)
      : path_(path), input_(open_input(path)), script_(&script), warnings_(&warnings) {}

  bool print(std::uint64_t start, bool is_last_log) {
    try {
      read_magic();
      script_->enter_file(log_name_of(path_));
      if (start > offset_ && !go_to(start, is_last_log)) return false;
      while (const std::optional<Entry> entry = next()) {
        if (!script_->take(*entry, format_, event_offset_, is_last_log)) return false;
      }
      return true;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCorrupt && event_offset_ == start && start > kFirstEventOffset) {
        fail(ErrorKind::kPosition, "{}:{}: no intact event starts here; take --start-position from an `# at` line",
             path_, start);
      }
      fail_at(path_, event_offset_, error);
    }
  }

 private:
  void read_magic() {
    const std::string_view start = as_text(peek(kMagic.size()));
    if (start == "\xfd\x62\x69\x6e") {
      fail(ErrorKind::kUnsupported, "the binlog is encrypted; read it through its server with -R");
    }
    if (start != kMagic) fail(ErrorKind::kUnsupported, "this is not a binlog; give a binlog or a relay log");
    consume(kMagic.size());
  }

  // The last format description in the file's head is printed, at the offset of the event that ended the search.
  bool go_to(std::uint64_t start, bool is_last_log) {
    std::string description;
    for (bool in_head = true; in_head && offset_ < start;) {
      const std::optional<Entry> entry = next(start);
      if (!entry) break;
      const EventType type = entry->event.type;
      if (type == EventType::kFormatDescription) description = as_text(entry->whole);
      in_head =
          type == EventType::kFormatDescription || type == EventType::kPreviousGtids || type == EventType::kRotate;
      script_->pass_over(*entry, format_, event_offset_);
    }
    if (!description.empty() &&
        !script_->take(read_entry(as_bytes(description), format_), format_, event_offset_, is_last_log)) {
      return false;
    }
    while (script_->follows_ddl() && offset_ < start) {
      const std::optional<Entry> entry = next(start);
      if (!entry) break;
      script_->pass_over(*entry, format_, event_offset_);
    }
    while (offset_ < start) {
      const std::size_t count = peek(std::min<std::uint64_t>(start - offset_, kReadBytes)).size();
      if (count == 0) break;
      consume(count);
    }
    if (offset_ < start) {
      warnings_->warn(fmt::format("{}: --start-position lies behind the file's end at {}", path_, offset_));
    }
    return true;
  }

  // No event may straddle `boundary`. The view lasts until the next call.
  std::optional<Entry> next(std::uint64_t boundary = 0) {
    event_offset_ = offset_;
    Bytes bytes = peek(kEventHeaderBytes);
    // Files may come joined, as from cat.
    if (path_ == "-" && as_text(bytes).starts_with(kMagic)) {
      is_joined_ = true;
      consume(kMagic.size());
      bytes = peek(kEventHeaderBytes);
    }
    if (bytes.empty()) return std::nullopt;
    if (bytes.size() < kEventHeaderBytes) return end_inside_event();
    const Event header = parse_event_header(bytes);
    if (header.type == EventType::kFormatDescription) {
      has_format_ = true;
      is_relay_log_ = is_relay_log_ || header.has(Event::kWrittenByReplica);
      if (header.has(Event::kWrittenByReplica) == is_relay_log_) in_use_ = header.has(Event::kInUse);
    } else if (!has_format_) {
      fail(ErrorKind::kCorrupt, "the file does not start with a format description");
    }
    if (offset_ < boundary && offset_ + header.size > boundary) {
      fail(ErrorKind::kPosition, "--start-position lies inside this event; take it from an `# at` line");
    }
    bytes = peek(header.size);
    if (bytes.size() < header.size) {
      // A damaged size must not pass for an event that is still being written. A relay log has its source's positions.
      const bool has_own_position = header.end_position != 0 && !is_relay_log_ && !is_joined_;
      if (has_own_position && header.end_position != static_cast<std::uint32_t>(offset_ + header.size)) {
        fail(ErrorKind::kCorrupt, "the event's size of {} bytes disagrees with its end position", header.size);
      }
      return end_inside_event();
    }
    consume(header.size);
    return read_entry(bytes, format_);
  }

  [[nodiscard]] std::nullopt_t end_inside_event() const {
    if (!in_use_) fail(ErrorKind::kCorrupt, "the file is cut off inside an event");
    warnings_->warn(
        fmt::format("{}:{}: the file is still in use, or its server crashed, and its last event is incomplete", path_,
                    event_offset_));
    return std::nullopt;
  }

  // The next `count` bytes, or all that are left. Memory is taken as they arrive, never on the word of a length.
  Bytes peek(std::size_t count) {
    if (buffer_.size() - consumed_ < count) [[unlikely]] {
      buffer_.erase_front(std::exchange(consumed_, 0));
      for (std::size_t received = 1; received != 0 && buffer_.size() < count;) {
        char* const room = buffer_.reserve(kReadBytes);
        received = input_->read({room, kReadBytes});
        buffer_.commit(room + received);
      }
    }
    return buffer_.bytes().subspan(consumed_, std::min(count, buffer_.size() - consumed_));
  }

  void consume(std::size_t count) noexcept {
    consumed_ += count;
    offset_ += count;
  }

  std::string path_;
  std::unique_ptr<Input> input_;
  Script* script_;
  Warnings* warnings_;
  Buffer buffer_;
  std::size_t consumed_ = 0;
  std::uint64_t offset_ = 0;
  std::uint64_t event_offset_ = 0;
  Format format_;
  bool has_format_ = false;
  bool in_use_ = false;
  bool is_relay_log_ = false;
  bool is_joined_ = false;
};

}  // namespace

bool print_file(const std::string& path, std::uint64_t start, bool is_last_log, Script& script, Warnings& warnings) {
  return FileLog(path, script, warnings).print(start, is_last_log);
}

}  // namespace rowtap::mysqlbinlog

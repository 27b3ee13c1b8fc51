#include "inspect/mysqlbinlog/server_log.h"

#include <functional>

#include "binlog/fail_at.h"
#include "mysql/binlog_dump.h"
#include "mysql/server_state.h"
#include "source/log_probe.h"

namespace rowtap::mysqlbinlog {
namespace {

using namespace std::chrono_literals;

// A dump ends alike at the head and when it is killed. Reading logs does not take the privilege to ask for the head.
std::optional<Position> head_if_shown(Connection& connection) {
  try {
    const BinlogFile head = read_head(connection);
    return Position{head.name, head.size};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kAccess) throw;
    return std::nullopt;
  }
}

DumpRequest request_for(const Options& options, const Position& start, Flavor flavor) {
  return {.file = start.file,
          .offset = static_cast<std::uint32_t>(start.offset),
          .by_gtid = options.dump_by_gtid,
          .gtids = options.exclude_gtids.value_or(GtidSet()).encode(flavor),
          .server_id = options.connection_server_id.value_or(options.stop_never ? random_server_id() : 0),
          .follow = options.stop_never};
}

// The events of a dump, without heartbeats.
class ServerLog {
 public:
  ServerLog(const Options& options, const Position& start) : options_(&options), start_(start), position_(start) {
    Connection connection(*options.server, options.server->endpoints.front(), never_);
    if (!options.stop_never && !options.dump_by_gtid) head_ = head_if_shown(connection);
    const DumpRequest request = request_for(options, start, connection.version().flavor);
    dump_.emplace(std::move(connection), request);
    format_.checksums = BinlogDump::starts_with_checksums();
  }

  // Calls `visit` until it returns false, which is then the result. `pause` is called before each wait.
  bool read(const std::function<bool(const Entry&)>& visit, const std::function<void()>& pause) {
    for (BinlogDump::Status status{}; status != BinlogDump::Status::kEnd;) {
      if (status == BinlogDump::Status::kIdle) pause();
      status = dump_->next(status == BinlogDump::Status::kIdle ? 1s : 0s);
      if (status != BinlogDump::Status::kEvent) continue;
      try {
        const Entry entry = read_entry(dump_->event(), format_);
        if (is_heartbeat(entry.event.type)) continue;
        if (announces_file(entry.event)) {
          position_ = parse_rotate(entry.event);
          if (!options_->to_last_log && position_.file != start_.file) return true;
        } else if (entry.event.end_position != 0 && entry.event.type != EventType::kFormatDescription) {
          position_.offset += static_cast<std::uint32_t>(entry.event.end_position - position_.offset);
        } else if (position_.offset == kFirstEventOffset || entry.event.type != EventType::kFormatDescription) {
          position_.offset += entry.event.size;
        }
        if (!visit(entry)) return false;
      } catch (const Error& error) {
        fail_at(position_.file, position_.offset, error);
      }
    }
    if (head_ && position_ < *head_) {
      fail(ErrorKind::kConnection, "{}: the server ended the dump before its log's end at {}; run the command again",
           position_.to_string(), head_->to_string());
    }
    return true;
  }

  // The server makes such an event up ahead of each file.
  static bool announces_file(const Event& event) noexcept {
    return event.type == EventType::kRotate && event.timestamp == 0;
  }

  [[nodiscard]] const Format& format() const noexcept { return format_; }
  [[nodiscard]] const std::string& file() const noexcept { return position_.file; }

 private:
  const Options* options_;
  Position start_;
  // Behind the last event.
  Position position_;
  std::optional<Position> head_;
  StopSignal never_;
  std::optional<BinlogDump> dump_;
  Format format_;
};

}  // namespace

// As in MySQL's program, `# at` adds up the sizes of the events, and starts again at `start` in every file.
bool print_server_log(const Options& options, const Position& start, bool is_last_log, Script& script, Output& output) {
  ServerLog log(options, start);
  std::uint64_t offset = start.offset;
  bool is_first = true;
  const auto print = [&](Entry entry) {
    // It asks for no checksum on the first event.
    if (std::exchange(is_first, false)) entry.has_checksum = false;
    if (ServerLog::announces_file(entry.event)) {
      script.enter_file(log.file());
      offset = start.offset;
      return !options.to_last_log || script.take(entry, log.format(), offset, is_last_log);
    }
    const bool is_counted = entry.event.type != EventType::kFormatDescription || offset == kFirstEventOffset;
    return script.take(entry, log.format(), std::exchange(offset, offset + (is_counted ? entry.event.size : 0)),
                       is_last_log);
  };
  return log.read(print, [&output] { output.flush(); });
}

void copy_server_log(const Options& options, const Position& start) {
  ServerLog log(options, start);
  std::optional<Output> file;
  Buffer renamed;
  const auto flush = [&file] {
    if (file) file->flush();
  };
  const auto copy = [&](const Entry& entry) {
    if (ServerLog::announces_file(entry.event)) return true;
    if (entry.event.type == EventType::kFormatDescription) {
      flush();
      file.emplace(options.result_file + log.file()).write("\xfe\x62\x69\x6e");
    }
    if (!file) fail(ErrorKind::kCorrupt, "the server sent an event ahead of the format description");
    file->write(as_text(options.renames.empty()
                            ? entry.whole
                            : with_renamed_database(entry, log.format(), options.renames, renamed).whole));
    return true;
  };
  try {
    log.read(copy, flush);
  } catch (const Error&) {
    flush();
    throw;
  }
  flush();
}

}  // namespace rowtap::mysqlbinlog

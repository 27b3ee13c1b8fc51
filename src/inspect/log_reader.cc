#include "inspect/log_reader.h"

#include <filesystem>
#include <utility>

#include "base/fail.h"
#include "binlog/log_files.h"
#include "source/server_start.h"
#include "source/session.h"

namespace rowtap {
namespace {

constexpr std::uint64_t kPauseBytes = std::uint64_t{4} << 20;

// Zero if some are packed, or are pipes.
std::uint64_t unpacked_size(const std::vector<std::string>& paths) {
  std::uint64_t total = 0;
  for (const std::string& path : list_log_files(paths)) {
    std::error_code error;
    total += std::filesystem::file_size(path, error);
    if (error || path.ends_with(".gz") || path.ends_with(".zst")) return 0;
  }
  return total;
}

}  // namespace

LogReader::LogReader(const LogInput& input, bool reads_on)
    : capture_(input.options), on_progress_(input.on_progress), pauses_at_bytes_(kPauseBytes) {
  if (reads_on) until_.emplace(Unbounded{}, parse_until(input.options.until));
  if (!input.paths.empty()) {
    capture_.set_origin(make_file_origin(input.paths, input.server, capture_.context()));
    total_bytes_ = unpacked_size(input.paths);
    if (Window& window = capture_.origin().window(); reads_on) window = Window(window.from(), Unbounded{});
  } else if (input.server && input.follows) {
    capture_.set_origin(make_server_origin(*input.server, capture_.context()));
    return;
  } else if (input.server) {
    open_server(*input.server, reads_on);
  } else {
    fail(ErrorKind::kUsage, "a FILE or --source is required: give binlog files, or a server whose log is to be read");
  }
  capture_.open();
}

void LogReader::open_server(const ServerAddress& server, bool reads_on) {
  StreamContext& context = capture_.context();
  StreamOptions& options = context.options;
  if (reads_on) {
    use_any_server(server, server.endpoints.size(), context.stop,
                   [this](Session session) { require_reachable(session, until_->until()); });
  }
  if (options.from.empty()) options.from = "earliest";
  if (options.until.empty() || reads_on) options.until = "end";
  capture_.set_origin(make_server_origin(server, context));
}

bool LogReader::is_past_until() const {
  const LogCursor& cursor = capture_.cursor();
  return is_past_until_ || (until_ && cursor.transaction_count() > 0 && until_->closes_before(cursor));
}

LogReader::Step LogReader::next(std::chrono::milliseconds wait) {
  if (!capture_.is_open()) capture_.open();
  const LogCursor& cursor = capture_.cursor();
  while (done_bytes_ < pauses_at_bytes_) {
    if (until_ && !cursor.in_transaction()) {
      capture_.settle();
      is_past_until_ = is_past_until() || until_->closes_after(cursor);
    }
    const Capture::Step step = capture_.next(wait);
    if (step == Capture::Step::kIdle) break;
    if (step == Capture::Step::kEnd) {
      tell_of_transaction_before_start();
      return Step::kEnd;
    }
    done_bytes_ += cursor.event().body.size() + kEventHeaderBytes + kChecksumBytes;
    if (watcher_ && (step != Capture::Step::kEvent || cursor.role() == EventRole::kGtid))
      watcher_(cursor.transaction());
    if (step == Capture::Step::kEvent) {
      // The heartbeats of an idle server would take long to add up to a pause.
      if (is_heartbeat(cursor.event().type)) break;
    } else if (!capture_.origin().window().has_opened()) {
      note_transaction_before_start();
    } else if (capture_.has_changes()) {
      tell_of_transaction_before_start();
      return Step::kTransaction;
    }
  }
  capture_.origin().tend();
  if (done_bytes_ >= pauses_at_bytes_) {
    pauses_at_bytes_ = done_bytes_ + kPauseBytes;
    if (on_progress_) on_progress_(done_bytes_, total_bytes_);
  }
  return Step::kPause;
}

// MySQL 5.7 and MariaDB log when an autocommit statement began, and not when it ended. If it was overtaken by one from
// the window, it is in the window too; else only the user can know.
void LogReader::note_transaction_before_start() {
  constexpr std::int64_t kLongestStatementMicros = std::int64_t{3600} * 1'000'000;
  const auto* from = std::get_if<AtTime>(&capture_.origin().window().from());
  const TransactionHead& head = capture_.cursor().transaction();
  may_reach_start_.reset();
  if (from != nullptr && !head.precise_time && head.commit_micros / 1'000'000 == head.first_statement_time &&
      head.commit_micros > from->micros - kLongestStatementMicros) {
    may_reach_start_ = head;
  }
}

void LogReader::tell_of_transaction_before_start() {
  if (!may_reach_start_) return;
  const TransactionHead head = *std::exchange(may_reach_start_, std::nullopt);
  if (const auto& notify = capture_.context().options.on_notice) {
    notify(fmt::format(
        "the last transaction before --from began at {}, and this server does not log when it ended; if it ran into "
        "the window, start with --from {}",
        time_text(head.commit_micros), head.start.to_string()));
  }
}

}  // namespace rowtap

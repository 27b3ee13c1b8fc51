#include "source/server_follower.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "binlog/fail_at.h"
#include "source/log_probe.h"

namespace rowtap {
namespace {

using namespace std::chrono_literals;

constexpr auto kFirstHeadCheck = 2s;
constexpr auto kLongestHeadCheck = 8s;
constexpr auto kAfterFailedHeadCheck = 30s;
constexpr auto kHeadCheckTimeout = 2s;

void join(std::string& problems, std::string_view problem) { problems.append(problems.empty() ? "" : ". ") += problem; }

}  // namespace

ServerFollower::ServerFollower(Session session, ServerLink server, const DumpStart& start, Options options)
    : options_(std::move(options)), bookmark_{.server = std::move(server)} {
  if (const auto* gtids = std::get_if<GtidSet>(&start)) {
    bookmark_.skips_until = session.head();
    GtidDump opened = dump_behind(std::move(session), *gtids, options_.replica);
    cursor().enter_stream(opened.start, BinlogDump::starts_with_checksums());
    cursor().assume_gtids(*gtids);
    dump_ = std::move(opened.dump);
  } else {
    cursor().enter_stream(std::get<Position>(start), BinlogDump::starts_with_checksums());
    dump_ = dump_from(std::move(session), cursor().position(), options_.replica);
  }
}

ServerFollower::ServerFollower(ServerLink server, const Place& place, Options options)
    : options_(std::move(options)),
      bookmark_{std::move(server), place.file_time != 0, place.mark, place.mark, place.skips_until},
      outage_(std::in_place) {
  bookmark_.server.identity = place.server;
  cursor().enter_stream(place.position, BinlogDump::starts_with_checksums());
  cursor().assume_history(place.history, place.file_time);
}

Place ServerFollower::place() const {
  const LogCursor& at = cursor();
  const bool is_unsettled = at.in_transaction() || at.ends_transaction();
  return {.server = server().identity,
          .position = is_unsettled ? at.transaction().start : at.position(),
          .file_time = bookmark_.knows_file ? at.format().timestamp : 0,
          .mark = is_unsettled ? bookmark_.settled : bookmark_.newest,
          .skips_until = bookmark_.skips_until,
          .history = at.history()};
}

std::optional<std::string> ServerFollower::problem() const { return dump_ ? std::nullopt : std::optional(problem_); }

EventSource::Status ServerFollower::next(std::chrono::milliseconds wait) {
  cursor().settle();
  if (!cursor().in_transaction()) {
    bookmark_.settled = bookmark_.newest;
    if (std::exchange(bookmark_.owes_skipping, false)) drop_dump();
  }
  if (dump_ && lull_ && wait != 0ms && Outage::Clock::now() >= lull_->next_check) {
    if (receive(0ms)) return Status::kEvent;
    if (dump_) watch_head();
  }
  if (dump_) return receive(wait) ? Status::kEvent : Status::kIdle;

  const std::chrono::milliseconds pause = outage_->time_to_next_try();
  bookmark_.server.stop->sleep(std::min(pause, wait));
  if (pause <= wait) reconnect();
  return Status::kIdle;
}

bool ServerFollower::receive(std::chrono::milliseconds wait) {
  try {
    if (dump_->next(wait) != BinlogDump::Status::kEvent) return false;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kConnection) {
      lose_connection(error.what());
      return false;
    }
    // The server's own words for a log that was reset or purged under the dump say little.
    if ((error.kind() == ErrorKind::kPosition || error.kind() == ErrorKind::kCorrupt) && verify_once_here())
      return false;
    throw;
  }
  try {
    // A file ends unannounced when its server stops, but also when the log is reset and the dump drifts into the new
    // one.
    const Event header = parse_event_header(dump_->event());
    const bool is_unannounced = header.type == EventType::kRotate && header.end_position == 0 && bookmark_.knows_file;
    if (is_unannounced && verify_once_here()) return false;
    cursor().advance(dump_->event());
  } catch (const Error& error) {
    fail_at(cursor().position().file, cursor().position().offset, error);
  }
  mark_event();
  return true;
}

void ServerFollower::mark_event() {
  const LogCursor& at = cursor();
  const EventType type = at.event().type;
  if (type == EventType::kRotate) {
    bookmark_.knows_file = false;
    bookmark_.newest = bookmark_.settled = {};
  } else if (type == EventType::kFormatDescription) {
    bookmark_.knows_file = true;
  } else if (is_heartbeat(type)) {
    if (!lull_) lull_ = Lull{Outage::Clock::now() + kFirstHeadCheck, kFirstHeadCheck};
    outage_.reset();
  } else if (at.event_offset() != 0 && !opens_every_dump(type)) {
    bookmark_.newest = {at.event_offset(), at.event_digest()};
    if (bookmark_.skips_until && at.starts_transaction() && at.transaction().start >= *bookmark_.skips_until) {
      bookmark_.skips_until.reset();
      bookmark_.settled = {};  // A dump by offset starts at the mark, which lies in the skipped part.
    }
    lull_.reset();
    if (at.role() != EventRole::kControl) outage_.reset();
  }
}

void ServerFollower::repeat_transaction(const Error& error) {
  cursor().abandon();
  bookmark_.newest = bookmark_.settled;
  lose_connection(error.what());
}

void ServerFollower::lose_connection(const std::string& problem) {
  dump_.reset();
  if (outage_) {
    outage_->note_failed_try();
  } else {
    outage_.emplace();
  }
  report_or_give_up(problem);
}

void ServerFollower::report_or_give_up(const std::string& problem) {
  if (outage_->has_lasted(options_.retry_for)) {
    throw Error(ErrorKind::kConnection, problem + "; gave up reconnecting");
  }
  problem_ = problem;
  if (!options_.on_warning || !outage_->should_report(problem)) return;
  options_.on_warning(problem + "; reconnecting");
  outage_was_reported_ = true;
}

// Reconnects in order to compare histories, unless that was done at this position already.
bool ServerFollower::verify_once_here() {
  if (verified_at_ == cursor().position()) return false;
  verified_at_ = cursor().position();
  drop_dump();
  return true;
}

// The next read reconnects at once, and without a word.
void ServerFollower::drop_dump() {
  dump_.reset();
  if (!outage_) outage_.emplace();
}

// After a reset of the log a dump can go on sending heartbeats for a file that is no more.
void ServerFollower::watch_head() {
  std::optional<Position> head;
  try {
    head = server().connect(std::min<std::chrono::milliseconds>(server().address->timeout, kHeadCheckTimeout)).head();
  } catch (const Error& error) {
    // It has become a replica that logs nothing. That it is gone, the dump notices by itself.
    if (error.kind() == ErrorKind::kServer) drop_dump();
  }
  // Commits wait while a check hangs, so one that failed is not repeated soon.
  lull_->interval = head ? std::min(lull_->interval * 2, kLongestHeadCheck) : kAfterFailedHeadCheck;
  lull_->next_check = Outage::Clock::now() + lull_->interval;
  if (!head) return;
  const bool was_ahead = std::exchange(lull_->head_was_ahead, head > cursor().position());
  if (head < cursor().position() || (was_ahead && lull_->head_was_ahead)) drop_dump();
}

void ServerFollower::reconnect() {
  std::vector<Endpoint> endpoints{server().endpoint};
  for (const Endpoint& endpoint : server().address->endpoints) {
    if (!options_.pinned && endpoint != endpoints.front()) endpoints.push_back(endpoint);
  }
  const RejoinOptions rejoin_options{options_.replica, !options_.pinned && options_.may_change_server()};
  std::optional<Error> refusal;
  std::string unreachable;
  std::string behind;
  for (const Endpoint& endpoint : endpoints) {
    try {
      return resume(rejoin(endpoint, cursor(), bookmark_, rejoin_options));
    } catch (const ServerIsBehind& server) {
      join(behind, server.message);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kConnection) {
        join(unreachable, error.what());
      } else if (!refusal) {
        refusal = error;
      }
    }
  }

  if (refusal && unreachable.empty() && behind.empty()) {
    // It is for the stream that a scan serves to judge a changed server.
    throw Error(options_.pinned && refusal->kind() == ErrorKind::kDiverged ? ErrorKind::kConnection : refusal->kind(),
                refusal->what());
  }
  // A server that is down may come back, and one that is behind may be catching up.
  const bool is_hopeless = unreachable.empty() || (refusal && refusal->kind() == ErrorKind::kDiverged);
  if (!is_hopeless) outage_->note_hope();
  if ((is_hopeless && outage_->is_stuck_at(behind)) ||
      ((refusal || !behind.empty()) && outage_->has_lasted(options_.retry_for))) {
    throw refusal.value_or(Error(
        ErrorKind::kDiverged,
        behind + "; the history has diverged unless it catches up. Point rowtap at a server with the whole history, or "
                 "copy the data anew and start with --from now"));
  }
  outage_->note_failed_try();
  if (!behind.empty()) join(unreachable, behind);
  if (refusal) join(unreachable, refusal->what());
  report_or_give_up(unreachable);
}

void ServerFollower::resume(Rejoined rejoined) {
  if (rejoined.repeats_open_transaction) cursor().abandon();
  const bool has_changed = rejoined.bookmark.server.identity != server().identity;
  if (has_changed && options_.on_server_change) options_.on_server_change(cursor().position());
  bookmark_ = std::move(rejoined.bookmark);
  if (!bookmark_.knows_file) {
    cursor().enter_stream(rejoined.start.value_or(cursor().position()), BinlogDump::starts_with_checksums());
  }
  if (rejoined.format) cursor().assume_format(*rejoined.format);
  dump_ = std::move(rejoined.dump);
  problem_.clear();
  lull_.reset();
  if ((std::exchange(outage_was_reported_, false) || has_changed) && options_.on_notice) {
    options_.on_notice(
        fmt::format("{} {}", has_changed ? "failed over to" : "reconnected to", server().endpoint.to_string()));
  }
}

void scan_log(const ServerLink& server, const DumpStart& start, const Position& end,
              const std::function<void(const LogCursor&)>& visit) {
  if (const auto* position = std::get_if<Position>(&start); position != nullptr && *position >= end) return;
  ServerFollower follower(server.connect(), server, start,
                          {.replica = {.with_sql = true}, .retry_for = 3s, .pinned = true});
  while (follower.cursor().position() < end) {
    server.stop->throw_if_raised();
    if (follower.next(1s) == EventSource::Status::kEvent) visit(follower.cursor());
  }
}

}  // namespace rowtap

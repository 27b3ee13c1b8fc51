#include "binlog/log_cursor.h"

#include <utility>

#include "base/fail.h"
#include "binlog/control_events.h"
#include "binlog/query_event.h"
#include "binlog/rows_event.h"

namespace rowtap {
namespace {

constexpr std::int64_t kMicrosPerSecond = 1'000'000;

// Offsets in events have 32 bits, but one large transaction can take a file past 4 GiB.
std::uint64_t widened(std::uint32_t low_bits, std::uint64_t near) noexcept {
  const std::uint64_t ahead = static_cast<std::uint32_t>(low_bits - near);
  return near >> 32 == 0 && ahead >> 31 != 0 ? low_bits : near + ahead;
}

}  // namespace

bool has_same_times(const TransactionHead& ours, const TransactionHead& theirs) noexcept {
  if (ours.precise_time && theirs.precise_time) return ours.commit_micros == theirs.commit_micros;
  return ours.first_statement_time == 0 || theirs.first_statement_time == 0 ||
         ours.first_statement_time == theirs.first_statement_time;
}

void SettledHistory::add(const TransactionHead& transaction) {
  has_last = true;
  last = transaction;
  if (!transaction.gtid) return;
  const auto earlier = gtids.domains().find(transaction.gtid->domain);
  replaced_in_domain = earlier == gtids.domains().end() ? std::nullopt : std::optional(earlier->second);
  gtids.add(*transaction.gtid);
}

GtidSet SettledHistory::gtids_before_last() const {
  GtidSet before = gtids;
  if (last.gtid) before.remove(*last.gtid);
  if (last.gtid && replaced_in_domain) before.add(*replaced_in_domain);
  return before;
}

void LogCursor::enter_stream(Position position, bool checksums) {
  position_ = std::move(position);
  format_.checksums = checksums;
}

void LogCursor::enter_file(std::string name) {
  if (!knows_source_file_) position_ = {std::move(name)};
  has_format_ = false;
}

void LogCursor::assume_gtids(GtidSet gtids) {
  history_.gtids = std::move(gtids);
  history_.knows_earlier_gtids = true;
}

void LogCursor::assume_history(SettledHistory history, std::uint32_t file_time) {
  history_ = std::move(history);
  format_.timestamp = file_time;
  received_until_ = position_.offset;
}

void LogCursor::assume_format(const Format& format) noexcept {
  format_ = format;
  has_format_ = true;
}

void LogCursor::begin_event() {
  settle();
  starts_transaction_ = false;
  cut_off_.reset();
}

void LogCursor::advance(Bytes event) {
  begin_event();
  is_first_part_ = true;
  raw_ = event;
  event_ = parse_event_header(event);
  role_ = role_of(event_.type);
  if (event_.size != event.size())
    fail(ErrorKind::kCorrupt, "an event of {} bytes claims {}", event.size(), event_.size);
  if (format_.checksums && event_.type != EventType::kFormatDescription) {
    if (event_.body.size() < kChecksumBytes) fail(ErrorKind::kCorrupt, "the event is too short for its checksum");
    require_checksum(crc32(0, event.first(event.size() - kChecksumBytes)), event.last(kChecksumBytes));
    event_.body = event_.body.first(event_.body.size() - kChecksumBytes);
  }
  if (role_ == EventRole::kControl) return follow_control_event();
  if (!has_format_) fail(ErrorKind::kCorrupt, "the log does not start with a format description");
  move_past_event();
  follow_transaction();
}

void LogCursor::advance_part(Bytes part, bool is_first, bool is_last) {
  begin_event();
  is_first_part_ = is_first;
  raw_ = part;
  event_.body = part;
  if (is_first) {
    event_ = parse_event_header(part);
    role_ = EventRole::kPayload;
    move_past_event();
    if (state_ == State::kOutside) open(State::kOpened);
  }
  if (is_last) close();
}

void LogCursor::move_past_event() {
  std::uint64_t end = position_.offset + event_.size;
  // Streams skip events, and relay logs hold the source's offsets. MariaDB 11.4 leaves most offsets zero.
  if (event_.end_position != 0 && (knows_source_file_ || !is_relay_log_)) end = widened(event_.end_position, end);
  event_offset_ = end < event_.size ? 0 : end - event_.size;
  position_.offset = end;
  if (!in_transaction() && event_offset_ > kFirstEventOffset && event_offset_ != received_until_) has_skipped_ = true;
  received_until_ = end;
}

[[gnu::noinline]] void LogCursor::follow_control_event() {
  using enum EventType;
  if (event_.type == kFormatDescription) {
    const Format format = parse_format(raw_);
    if (!has_format_) is_relay_log_ = event_.has(Event::kWrittenByReplica);
    knows_source_file_ = knows_source_file_ && is_relay_log_;
    // A transaction may span relay logs, but never binlogs.
    if (in_transaction() && !is_relay_log_) {
      cut_off_ = transaction_.start;
      state_ = State::kOutside;
    }
    format_ = format;
    has_format_ = true;
  }

  const bool is_replicas_own =
      is_relay_log_ && (event_.has(Event::kWrittenByReplica) || event_.type == kStop || event_.type == kPreviousGtids);
  // A dump from the middle of a file opens with events from its top.
  const bool is_repeated =
      (event_.type == kFormatDescription || event_.type == kStartEncryption) && event_.end_position <= position_.offset;
  const bool has_place =
      !is_heartbeat(event_.type) && !is_repeated && event_.end_position != 0 && !event_.has(Event::kArtificial);
  event_offset_ = 0;
  if (is_relay_log_ && !knows_source_file_) {
    position_.offset += event_.size;
  } else if (has_place && !is_replicas_own) {
    move_past_event();
  }
  if (is_replicas_own) return;

  if (event_.type == kRotate) {
    position_ = parse_rotate(event_);
    knows_source_file_ = is_relay_log_;
  } else if (is_heartbeat(event_.type) && !in_transaction()) {
    // It tells how far the server has skipped. One that is late must not move the position back.
    const Position reached = parse_heartbeat(event_);
    if (reached.file == position_.file && reached.offset > position_.offset) position_.offset = reached.offset;
  } else if (event_.type == kGtidList && event_.has(Event::kArtificial)) {
    position_.offset = std::max<std::uint64_t>(position_.offset, event_.end_position);
  } else if (event_.type == kPreviousGtids || event_.type == kGtidList) {
    GtidSet all = parse_previous_gtids(event_);
    all.unite(gtids());
    // MariaDB's numbers need not rise, so the higher of two is not always the later.
    for (const auto& [domain, gtid] : gtids().domains()) all.add(gtid);
    assume_gtids(std::move(all));
  }
}

void LogCursor::follow_transaction() {
  switch (role_) {
    case EventRole::kGtid: {
      GtidEvent parsed = parse_gtid(event_);
      open(parsed.begins_group ? State::kInGroup : State::kOpened);
      transaction_.gtid = std::move(parsed.gtid);
      transaction_.uncommitted_alter = parsed.uncommitted_alter;
      transaction_.precise_time = parsed.original_commit_micros != 0;
      if (transaction_.precise_time)
        transaction_.commit_micros = static_cast<std::int64_t>(parsed.original_commit_micros);
      return;
    }
    case EventRole::kQuery:
      return follow_query();
    case EventRole::kUnknown:
    case EventRole::kControl:
      return;
    default:
      break;
  }

  if (state_ == State::kOutside) {
    const bool may_stand_first =
        role_ == EventRole::kStatementContext || role_ == EventRole::kIncident || role_ == EventRole::kPayload;
    const bool is_bare = role_ == EventRole::kTableMap && format_.server.number < 50200;
    open(may_stand_first ? State::kOpened : is_bare ? State::kInBareStatement : State::kInGroup);
    transaction_.beheaded = !may_stand_first && !is_bare;
  }
  if (role_ == EventRole::kTableMap && transaction_.first_statement_time == 0) {
    transaction_.first_statement_time = event_.timestamp;
  }
  if (role_ == EventRole::kXid || role_ == EventRole::kXaPrepare || role_ == EventRole::kPayload ||
      (role_ == EventRole::kIncident && state_ == State::kOpened) ||
      (role_ == EventRole::kRows && state_ == State::kInBareStatement &&
       parse_rows(event_, format_, scratch_).ends_statement)) {
    close();
  }
}

// The server writes these statements itself, so their spelling is fixed.
void LogCursor::follow_query() {
  const std::string_view sql = parse_query(event_, format_, scratch_).sql;
  if (sql == "BEGIN" || sql.starts_with("XA START ")) {
    if (state_ != State::kOpened) open(State::kInGroup);
    state_ = State::kInGroup;
    return;
  }
  if (state_ == State::kOutside) open(State::kOpened);
  if (state_ != State::kInGroup) transaction_.first_statement_time = event_.timestamp;
  if (state_ != State::kInGroup || sql == "COMMIT" || sql == "ROLLBACK" || sql.starts_with("XA COMMIT ") ||
      sql.starts_with("XA ROLLBACK ")) {
    close();
  }
}

void LogCursor::open(State state) {
  if (in_transaction()) cut_off_ = transaction_.start;
  state_ = state;
  starts_transaction_ = true;
  ++transaction_count_;
  // Field by field, which reuses the name's memory. The binding fails to compile if one is forgotten.
  auto& [start, gtid, server_id, commit_micros, precise_time, first_statement_time, uncommitted_alter, beheaded,
         follows_a_skip] = transaction_;
  start.file = position_.file;
  start.offset = event_offset_;
  gtid.reset();
  server_id = event_.server_id;
  commit_micros = event_.timestamp * kMicrosPerSecond;
  first_statement_time = 0;
  precise_time = uncommitted_alter = beheaded = false;
  follows_a_skip = std::exchange(has_skipped_, false);
}

void LogCursor::close() noexcept {
  state_ = State::kOutside;
  ends_transaction_ = true;
  // Without a GTID event, the last event is the one written at the commit.
  if (!transaction_.precise_time && !transaction_.gtid)
    transaction_.commit_micros = event_.timestamp * kMicrosPerSecond;
}

void LogCursor::abandon() {
  if (in_transaction() || ends_transaction_) {
    position_ = transaction_.start;
    received_until_ = position_.offset;
  }
  state_ = State::kOutside;
  ends_transaction_ = false;
}

std::uint64_t LogCursor::event_digest() const noexcept {
  const std::uint32_t checksum =
      format_.checksums ? load<std::uint32_t>(raw_.last(kChecksumBytes).data()) : crc32(0, raw_);
  return std::uint64_t{event_.timestamp} << 32 | checksum;
}

}  // namespace rowtap

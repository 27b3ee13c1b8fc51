#include "source/window.h"

#include <utility>

#include "base/fail.h"

namespace rowtap {

// A time of whole seconds may be any moment in that second, so it counts as reached.
bool commits_from(const TransactionHead& head, AtTime time) noexcept {
  return head.commit_micros + (head.precise_time ? 0 : 999'999) >= time.micros;
}

Window::Window(Bound from, Bound until) : from_(std::move(from)), until_(std::move(until)) {
  is_open_ = has_opened_ = std::holds_alternative<Unbounded>(from_) || std::holds_alternative<AtHead>(from_);
}

bool Window::follow_to_start(const LogCursor& cursor) {
  if (const auto* position = std::get_if<Position>(&from_)) return follow_to_offset(*position, cursor);
  if (!cursor.starts_transaction()) return is_open_;
  const TransactionHead& head = cursor.transaction();
  if (const auto* time = std::get_if<AtTime>(&from_)) {
    if (cursor.role() != EventRole::kGtid) return true;
    is_open_ = has_opened_ = commits_from(head, *time);
  }
  if (auto* gtids = std::get_if<GtidSet>(&from_)) {
    if (!head.gtid || head.gtid->flavor != gtids->flavor()) {
      fail(ErrorKind::kPosition,
           "{}: this transaction has no GTID of the kind in --from; start at FILE:OFFSET or a time",
           head.start.to_string());
    }
    if (cursor.transaction_count() == 1 && !gtids->contains(cursor.gtids())) {
      fail(ErrorKind::kPosition,
           "{}: the files begin behind '{}', of which --from lacks some; give the files before them too",
           head.start.to_string(), cursor.gtids().to_string());
    }
    // MariaDB's numbers need not rise, so all that follows the named transaction in its domain is new.
    for (const auto& [domain, gtid] : cursor.gtids().domains()) {
      const auto named = gtids->domains().find(domain);
      if (named != gtids->domains().end() && named->second == gtid) gtids->remove(gtid);
    }
    is_open_ = gtids->empty();
    const bool is_new = !gtids->contains(*head.gtid);
    has_opened_ = has_opened_ || is_new;
    return is_new;
  }
  return is_open_;
}

bool Window::admits_commit(const LogCursor& cursor) {
  const auto* time = std::get_if<AtTime>(&from_);
  if (is_open_ || time == nullptr) return true;
  return is_open_ = has_opened_ = commits_from(cursor.transaction(), *time);
}

bool Window::follow_to_offset(const Position& from, const LogCursor& cursor) {
  // Behind a rotation the cursor is in the next file, though the event is not.
  const bool was_in_start_file = std::exchange(in_start_file_, cursor.position().file == from.file);
  const bool is_in_start_file = cursor.event().type == EventType::kRotate ? was_in_start_file : in_start_file_;
  if (is_in_start_file && cursor.event_offset() != 0) {
    const bool in_a_transaction = cursor.in_transaction() || cursor.ends_transaction();
    const std::uint64_t start = in_a_transaction ? cursor.transaction().start.offset : cursor.event_offset();
    const std::uint64_t end = cursor.event_offset() + cursor.event().size;
    if (from.offset < kFirstEventOffset) {
      fail(ErrorKind::kPosition, "{} is before the file's first event; the nearest valid position is {}:{}",
           from.to_string(), from.file, kFirstEventOffset);
    }
    // An offset may also lie among events that the server does not send.
    if (start >= from.offset) return is_open_ = has_opened_ = true;
    if (!cursor.in_transaction() && end > from.offset) {
      fail(ErrorKind::kPosition,
           "{0}:{1} is inside {2}; the nearest valid positions are {0}:{3}, which includes it, and {0}:{4}", from.file,
           from.offset, in_a_transaction ? "a transaction" : "an event", start, end);
    }
    is_open_ = has_opened_ = !cursor.in_transaction() && end == from.offset;
  }
  if (was_in_start_file && !in_start_file_ && !is_open_ && !cursor.is_relay_log()) {
    fail(ErrorKind::kPosition,
         "{} is beyond the last whole transaction in that file; the nearest valid position is {}:{}", from.to_string(),
         cursor.position().file, kFirstEventOffset);
  }
  return false;
}

void Window::require_opened(const LogCursor& cursor) const {
  const auto* from = std::get_if<Position>(&from_);
  if (from == nullptr || has_opened_) return;
  fail(ErrorKind::kPosition, "{} is not in the files, which end at {}; check --from", from->to_string(),
       cursor.position().to_string());
}

bool Window::is_past_end(const Position& position) const {
  const auto* until = std::get_if<Position>(&until_);
  return (until != nullptr && position >= *until) || (head_ && position >= *head_);
}

bool Window::closes_before(const LogCursor& cursor) const {
  const TransactionHead& head = cursor.transaction();
  const auto* time = std::get_if<AtTime>(&until_);
  return (time != nullptr && head.commit_micros >= time->micros) || is_past_end(head.start);
}

bool Window::closes_after(const LogCursor& cursor) const {
  const auto* gtids = std::get_if<GtidSet>(&until_);
  return (gtids != nullptr && cursor.gtids().contains(*gtids)) || is_past_end(cursor.position());
}

bool Window::needs_this_server() const noexcept {
  return std::holds_alternative<Position>(until_) || (!has_opened_ && std::holds_alternative<Position>(from_));
}

}  // namespace rowtap

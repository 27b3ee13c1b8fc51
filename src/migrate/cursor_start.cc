#include "migrate/cursor_start.h"

#include <algorithm>

#include "base/fail.h"

namespace rowtap {
namespace {

using Kind = CursorEvent::Kind;

bool ran_here(const LogSearch& log, const CanalCursor& cursor) {
  const std::int64_t own_id = log.server().identity.server_id;
  return cursor.server_id.value_or(own_id) == own_id;
}

// Canal stores a host under the name that a reverse lookup gives, so another name proves nothing.
bool was_read_elsewhere(const LogSearch& log, const CanalCursor& cursor) {
  const ServerLink& server = log.server();
  if (cursor.server.port == 0 || cursor.server == server.endpoint) return false;
  return cursor.server.port != server.endpoint.port || std::ranges::count(server.address->endpoints, cursor.server) > 0;
}

// Two replicas can have different transactions of one origin and one second at the same offset.
std::optional<CursorEvent> event_of(const LogSearch& log, const CanalCursor& cursor, const GtidSet& seen) {
  if (!ran_here(log, cursor) && was_read_elsewhere(log, cursor)) return std::nullopt;
  std::optional<CursorEvent> event = log.event_at(cursor);
  if (event && event->gtid && !seen.empty() && !seen.contains(*event->gtid)) return std::nullopt;
  return event;
}

ClientStart start_at_event(CursorEvent event, const CursorQuestion& question) {
  // An End is the first in Canal's buffer only if Canal had no row of that transaction to give.
  if (event.kind == Kind::kEnd) {
    return start_at_place(std::move(event.behind),
                          "The cursor is at the end of a transaction, and it goes on behind that.");
  }
  if (event.kind == Kind::kTableDdl && !question.has_never_acked) {
    return start_at_place(std::move(event.behind),
                          fmt::format("The cursor is at DDL, which is not sent again. If this client has never "
                                      "acknowledged a batch, pass --never-acked {} so that it is.",
                                      question.client));
  }
  return start_at_place(std::move(event.before),
                        fmt::format("The cursor is {}. That comes whole, so what was acknowledged of it MAY REPEAT.",
                                    event.kind == Kind::kCompressed ? "somewhere in a compressed transaction"
                                                                    : "at the start of a transaction or inside it"));
}

[[noreturn]] void fail_lost(const LogSearch& log, const std::string& client, const CanalCursor& cursor) {
  const std::string server = log.server().endpoint.to_string();
  const std::string position = cursor.position.to_string();
  const std::string by_time =
      fmt::format("start by time with --from {}={}, which repeats some changes", client, safe_time_before(cursor));
  if (log.has_purged(cursor.position.file)) {
    fail(ErrorKind::kPosition,
         "{0} has purged the cursor's {1}. Accept the loss with --from {2}=earliest, or copy the tables anew with "
         "--from {2}=now and rowtap pipe snapshot{3}",
         server, position, client, ran_here(log, cursor) ? "" : "; if the cursor is another server's, " + by_time);
  }
  fail(ErrorKind::kDiverged,
       "{} does not have the cursor's event at {}: {}. Import from the server that Canal read, or {}, or give "
       "--from {}=FILE:OFFSET",
       server, position,
       ran_here(log, cursor) ? "its binlog was reset or restored, or meta.dat was edited"
                             : fmt::format("its server_id is {}, and the cursor's {}", log.server().identity.server_id,
                                           cursor.server_id.value_or(0)),
       by_time, client);
}

}  // namespace

ClientStart start_at_cursor(const LogSearch& log, const CursorQuestion& question) {
  const CanalCursor& cursor = *question.cursor;
  const GtidSet seen = question.uses_gtids ? GtidSet::parse(cursor.gtids).value_or(GtidSet()) : GtidSet();
  // The event comes before the set, which holds the event's transaction even if none of that was delivered.
  if (std::optional<CursorEvent> event = event_of(log, cursor, seen))
    return start_at_event(std::move(*event), question);

  // Its own binlog would have that event, and a new history reuses the GTIDs.
  const bool was_reset = ran_here(log, cursor) && !log.has_purged(cursor.position.file);
  if (seen.empty() || !log.has_gtids() || question.has_never_acked || was_reset)
    fail_lost(log, question.client, cursor);
  try {
    ClientStart start = start_at_place(
        log.place_of(seen),
        fmt::format("The cursor's event is not on this server, so it goes on behind the cursor's GTID set. If this "
                    "client has never acknowledged a batch, it MISSES the last transaction in that set; then pass "
                    "--never-acked {}.",
                    question.client));
    if (seen.lacks_a_beginning()) {
      start.remarks.emplace_back("That set does not begin with 1, so the transactions before it come too.");
    }
    return start;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kPosition && error.kind() != ErrorKind::kDiverged) throw;
    fail_lost(log, question.client, cursor);
  }
}

std::string safe_time_before(const CanalCursor& cursor) {
  // What Canal allows by default for a replica that logs in another order.
  constexpr std::int64_t kMarginSeconds = 60;
  return time_text(std::max<std::int64_t>(cursor.second - kMarginSeconds, 0) * 1'000'000);
}

ClientStart start_at_place(Place place, std::string remark) {
  std::string text = place.to_string();
  return {std::move(text), std::move(place), {std::move(remark)}};
}

}  // namespace rowtap

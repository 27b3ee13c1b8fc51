#include "migrate/log_search.h"

#include "base/byte_reader.h"
#include "binlog/query_event.h"
#include "source/later_ddl.h"
#include "source/server_start.h"
#include "source/window.h"

namespace rowtap {
namespace {

using namespace std::chrono_literals;
using Kind = CursorEvent::Kind;

bool is_meant(const LogCursor& at, const CanalCursor& cursor) {
  const Event& event = at.event();
  // The events inside a compressed transaction have times of their own.
  const bool has_its_time =
      at.role() == EventRole::kPayload ? cursor.second <= event.timestamp : cursor.second == event.timestamp;
  return at.role() != EventRole::kControl && has_its_time &&
         cursor.server_id.value_or(event.server_id) == event.server_id;
}

std::string file_named_by(const Event& checkpoint) {
  ByteReader body(checkpoint.body);
  return std::string(body.text(body.u32()));
}

Kind kind_of(const LogCursor& at, bool lower_case_table_names) {
  if (at.role() == EventRole::kXid) return Kind::kEnd;
  if (at.role() == EventRole::kPayload) return Kind::kCompressed;
  if (at.role() != EventRole::kQuery) return Kind::kOther;
  Buffer scratch;
  const std::string_view sql = parse_query(at.event(), at.format(), scratch).sql;
  if (sql == "COMMIT" || sql.starts_with("XA END ")) return Kind::kEnd;
  const std::optional<Statement> ddl = at.ends_transaction() ? ddl_at(at, lower_case_table_names) : std::nullopt;
  const bool names_table = ddl && !ddl->subjects.empty() && !ddl->subjects.front().name.table.empty();
  return names_table ? Kind::kTableDdl : Kind::kOther;
}

}  // namespace

LogSearch::LogSearch(ServerAddress address) : address_(std::move(address)) {
  Session session(address_, address_.endpoints.front(), stop_);
  link_ = link_to(session, address_, stop_);
  flavor_ = session.flavor();
  settings_ = session.settings();
  head_ = session.head();
  files_ = list_binlogs(session.connection());
}

bool LogSearch::has_purged(const std::string& file) const {
  const auto name = LogName::parse(file);
  const auto oldest = files_.empty() ? std::nullopt : LogName::parse(files_.front().name);
  return name && oldest && name->stem == oldest->stem && name->number < oldest->number;
}

Place LogSearch::place_at(const ServerFollower& follower) const {
  Place place = follower.place();
  place.uses_gtids = settings_.gtids;
  return place;
}

Place LogSearch::walk(const DumpStart& start, const std::function<bool(ServerFollower&)>& is_done) const {
  Session session = connect();
  const bool is_by_offset = std::holds_alternative<Position>(start);
  const GtidSet unlogged = settings_.gtids && is_by_offset ? session.history().unlogged : GtidSet();
  ServerFollower follower(std::move(session), link_, start,
                          {.replica = {.with_sql = true}, .retry_for = 3s, .pinned = true});
  follower.cursor().assume_unlogged(unlogged);
  do {
    if (follower.next(1s) == EventSource::Status::kEvent && is_done(follower)) return place_at(follower);
  } while (follower.cursor().position() < head_ || follower.cursor().in_transaction());
  follower.cursor().settle();
  return place_at(follower);
}

std::optional<CursorEvent> LogSearch::event_in(const std::string& file, const CanalCursor& cursor,
                                               std::string& checkpoint_file) const {
  const Position wanted{file, cursor.position.offset};
  std::optional<CursorEvent> found;
  // From the top of the file: only that shows the transaction's start, and the GTIDs before it.
  Place end = walk(Position{file}, [&](ServerFollower& follower) {
    LogCursor& at = follower.cursor();
    if (!found) {
      if (at.position() <= wanted) {
        if (at.event().type == EventType::kBinlogCheckpoint) checkpoint_file = file_named_by(at.event());
        return false;
      }
      if (at.position().file != file || at.event_offset() != wanted.offset || !is_meant(at, cursor)) return true;
      found = {kind_of(at, settings_.lower_case_table_names), at.transaction().gtid, place_at(follower)};
    }
    if (!at.ends_transaction()) return at.cut_off().has_value();
    at.settle();
    return true;
  });
  if (found) found->behind = std::move(end);
  return found;
}

// From 1.1.7 on, Canal takes the file in MariaDB's last checkpoint event for the one that it is reading. For a while
// after each rotation that is an earlier one.
std::optional<CursorEvent> LogSearch::event_at(const CanalCursor& cursor) const {
  const std::string& named = cursor.position.file;
  for (const BinlogFile& file : files_) {
    if (compare_log_names(file.name, named) < 0 || cursor.position.offset >= file.size) continue;
    if (file.name != named && flavor_ != Flavor::kMariaDb) break;
    std::string checkpoint_file;
    std::optional<CursorEvent> found = event_in(file.name, cursor, checkpoint_file);
    if (found && (file.name == named || checkpoint_file == named)) return found;
    if (file.name != named && compare_log_names(checkpoint_file, named) > 0) break;
  }
  return std::nullopt;
}

Place LogSearch::place_of(const Bound& from) const {
  if (std::holds_alternative<AtHead>(from)) return walk(Position{head_.file}, [](ServerFollower&) { return false; });
  Session session = connect();
  return walk(find_start(session, link_, from), [&](ServerFollower& follower) {
    const LogCursor& at = follower.cursor();
    if (std::holds_alternative<GtidSet>(from)) return at.event().type == EventType::kFormatDescription;
    if (!at.in_transaction() && !at.ends_transaction()) return false;
    if (const auto* position = std::get_if<Position>(&from)) return at.position() > *position;
    const auto* time = std::get_if<AtTime>(&from);
    return time == nullptr || commits_from(at.transaction(), *time);
  });
}

void LogSearch::scan_from(const Place& start, const std::function<void(const LogCursor&)>& visit) const {
  scan_log(link_, start.skips_until ? DumpStart(start.history.gtids) : start.position, head_, visit);
}

}  // namespace rowtap

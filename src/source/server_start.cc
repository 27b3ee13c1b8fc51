#include "source/server_start.h"

#include <algorithm>

#include "base/fail.h"
#include "source/log_probe.h"

namespace rowtap {
namespace {

constexpr std::int64_t kMicrosPerSecond = 1'000'000;

std::vector<BinlogFile> files_of(Session& session) {
  std::vector<BinlogFile> files = list_binlogs(session.connection());
  if (files.empty()) fail(ErrorKind::kServer, "{}: the server lists no binlog file; check log_bin", session.name());
  return files;
}

void require_gtids(Session& session, const GtidSet& gtids, std::string_view flag) {
  if (gtids.flavor() != session.flavor()) {
    fail(ErrorKind::kUsage, "{}: the GTIDs in {} are not of this server's kind, which is {}", session.name(), flag,
         session.flavor() == Flavor::kMariaDb ? "DOMAIN-SERVER-NUMBER" : "UUID:1-NUMBER");
  }
  if (!session.settings().gtids) {
    fail(ErrorKind::kServer, "{}: gtid_mode is not ON, so {} can't be a GTID set; give FILE:OFFSET or a time",
         session.name(), flag);
  }
}

Position start_for_offset(Session& session, const Position& from) {
  const std::vector<BinlogFile> files = files_of(session);
  const auto file = std::ranges::find(files, from.file, &BinlogFile::name);
  const auto name = LogName::parse(from.file);
  const auto oldest = LogName::parse(files.front().name);
  if (file == files.end() && name && oldest && name->stem == oldest->stem && name->number < oldest->number) {
    fail(ErrorKind::kPosition, "{}: {} has been purged; {}", session.name(), from.to_string(),
         purged_remedy(files.front().name));
  }
  if (file == files.end()) {
    fail(ErrorKind::kPosition,
         "{}: the server has no file {}, only {} to {}; the position is from another server, or its binlog was reset, "
         "so "
         "start with a GTID set or a time",
         session.name(), from.file, files.front().name, files.back().name);
  }
  if (from.offset > file->size) {
    fail(ErrorKind::kPosition,
         "{}: {} is beyond the end of that file; the nearest valid position is {}:{}, but if the server was reset or "
         "restored, start with a time",
         session.name(), from.to_string(), file->name, file->size);
  }
  // From the file's head: only that proves the offset a boundary, and tells the GTIDs before it.
  return {from.file};
}

// No transaction commits after the file that follows it was opened, so the first one from `time` on is in the last file
// opened before that, or later.
Position start_for_time(Session& session, const ServerLink& server, AtTime time) {
  constexpr std::int64_t kClockSlack = 60 * kMicrosPerSecond;
  if (const std::int64_t now = session.clock_micros(); time.micros > now + kClockSlack) {
    fail(ErrorKind::kPosition, "{}: --from {} is in the future, as the server's clock shows {}; check the time zone",
         session.name(), time_text(time.micros), time_text(now));
  }
  const std::vector<BinlogFile> files = files_of(session);
  const auto opened_at = [&](const BinlogFile& file) {
    return LogProbe(dump_from(server.connect(), {file.name})).read_format().timestamp * kMicrosPerSecond;
  };
  const auto later = std::ranges::partition_point(
      files, [&](const BinlogFile& file) { return opened_at(file) + kMicrosPerSecond <= time.micros; });
  if (later != files.begin()) return {std::prev(later)->name};
  const auto oldest = LogName::parse(files.front().name);
  if (const std::int64_t begins = opened_at(files.front()); oldest && oldest->number > 1 && begins > time.micros) {
    fail(ErrorKind::kPosition, "{}: the binlog from {} to {} has been purged; {}", session.name(),
         time_text(time.micros), time_text(begins), purged_remedy(files.front().name));
  }
  return {files.front().name};
}

GtidSet start_for_gtids(Session& session, const GtidSet& from) {
  require_gtids(session, from, "--from");
  const ServerHistory history = session.history();
  if (!history.contains(from)) {
    fail(ErrorKind::kDiverged,
         "{}: the server has executed '{}', which lacks some of --from; it is behind, or its history has diverged by a "
         "reset or a restore. Use a server with the whole history, or start with a time",
         session.name(), history.executed.to_string());
  }
  return from;
}

}  // namespace

DumpStart find_start(Session& session, const ServerLink& server, const Bound& from) {
  if (const auto* position = std::get_if<Position>(&from)) return start_for_offset(session, *position);
  if (const auto* time = std::get_if<AtTime>(&from)) return start_for_time(session, server, *time);
  if (const auto* gtids = std::get_if<GtidSet>(&from)) return start_for_gtids(session, *gtids);
  return Position{files_of(session).front().name};
}

void require_reachable(Session& session, const Bound& until) {
  if (const auto* gtids = std::get_if<GtidSet>(&until)) require_gtids(session, *gtids, "--until");
  const auto* position = std::get_if<Position>(&until);
  if (position == nullptr) return;
  const std::vector<BinlogFile> files = files_of(session);
  const auto name = LogName::parse(position->file);
  const auto has_its_stem = [&](const BinlogFile& file) { return file.name.starts_with(name->stem + "."); };
  if (!name || std::ranges::none_of(files, has_its_stem)) {
    fail(ErrorKind::kUsage, "{}: the file in --until is not named like the server's, such as {}", session.name(),
         files.back().name);
  }
}

}  // namespace rowtap

#include "source/rejoin.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "source/bound.h"
#include "source/log_probe.h"

namespace rowtap {
namespace {

class Rejoiner {
 public:
  Rejoiner(const Endpoint& endpoint, const LogCursor& cursor, const Bookmark& bookmark, RejoinOptions options)
      : cursor_(cursor),
        bookmark_(bookmark),
        options_(options),
        session_(std::in_place, *bookmark.server.address, endpoint, *bookmark.server.stop),
        link_(link_to(*session_, *bookmark.server.address, *bookmark.server.stop)),
        is_same_server_(link_.identity == bookmark.server.identity) {}

  Rejoined run() {
    // A copy of the data directory has a new UUID, but the same files.
    if (link_.identity.server_id == bookmark_.server.identity.server_id) {
      if (std::optional<Rejoined> rejoined = by_offset()) return std::move(*rejoined);
    }
    require_gtids();
    require_history();
    require_same_last_transaction();
    return by_gtid();
  }

 private:
  [[nodiscard]] const Position& position() const noexcept { return cursor_.position(); }
  [[nodiscard]] std::string name() const { return link_.endpoint.to_string(); }

  // A dump uses up its connection.
  Session& session() { return session_ ? *session_ : session_.emplace(link_.connect()); }
  Session take_session() {
    Session taken = std::move(session());
    session_.reset();
    return taken;
  }

  [[nodiscard]] std::string restart_by_time() const {
    // Before the first transaction, the time at which the file was opened is early enough.
    const std::int64_t micros = cursor_.history().last.commit_micros;
    return "--from " + time_text(micros != 0 ? micros : cursor_.format().timestamp * std::int64_t{1'000'000});
  }

  [[noreturn]] void fail_diverged(const std::string& evidence) const {
    fail(ErrorKind::kDiverged,
         "{}: the server's history has diverged from what was delivered: {}; its binlog was reset, or it was restored "
         "from a backup or promoted while behind. Point rowtap at a server with the whole history, or copy the data "
         "anew "
         "and start with --from now, or accept the difference and start with --from earliest or {}",
         name(), evidence, restart_by_time());
  }

  std::optional<Rejoined> by_offset() {
    const std::vector<BinlogFile> files = list_binlogs(session().connection());
    const auto file = std::ranges::find(files, position().file, &BinlogFile::name);
    if (file == files.end()) {
      if (!is_same_server_) return std::nullopt;
      if (files.empty() || compare_log_names(position().file, files.front().name) > 0) {
        fail_diverged(fmt::format("it has no file {}", position().file));
      }
      if (can_use_gtids()) return std::nullopt;
      fail(ErrorKind::kPosition, "{}: {} has been purged; {}", name(), position().to_string(),
           purged_remedy(files.front().name));
    }

    Bookmark found = bookmark_;
    found.server = link_;
    std::optional<BinlogDump> dump;
    if (file->size >= position().offset && found.newest.offset >> 32 == 0)
      dump = dump_behind_mark(found.newest, position());
    // A crash cuts a transaction that was not whole off the end of the file.
    const bool repeats = !dump && cursor_.in_transaction() && file->size >= cursor_.transaction().start.offset;
    if (repeats) dump = dump_behind_mark(found.newest = found.settled, cursor_.transaction().start);
    if (!dump && is_same_server_) {
      fail_diverged(fmt::format("its binlog no longer has the events that led up to {}", position().to_string()));
    }
    if (!dump) return std::nullopt;
    if (found.skips_until && (repeats || !cursor_.in_transaction())) return by_gtid();
    found.owes_skipping = found.skips_until.has_value();
    return Rejoined{std::move(*dump), std::move(found), repeats, std::nullopt, format_};
  }

  // Nothing if the file is not the one that the stream was reading.
  std::optional<BinlogDump> dump_behind_mark(const EventMark& mark, const Position& unmarked) {
    if (!bookmark_.knows_file) return dump_from(take_session(), unmarked, options_.replica);
    try {
      LogProbe probe(dump_from(take_session(), mark.offset == 0 ? unmarked : Position{unmarked.file, mark.offset},
                               options_.replica));
      format_ = probe.read_format();
      if (format_->timestamp != cursor_.format().timestamp) return std::nullopt;
      if (mark.offset != 0 && probe.read_first_event().event_digest() != mark.digest) return std::nullopt;
      return std::move(probe).release();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kPosition && error.kind() != ErrorKind::kCorrupt) throw;
      return std::nullopt;
    }
  }

  bool can_use_gtids() {
    return cursor_.history().is_located_by_gtids() && session().settings().gtids &&
           cursor_.gtids().flavor().value_or(session().flavor()) == session().flavor();
  }

  void require_gtids() {
    if (!can_use_gtids()) {
      fail(ErrorKind::kDiverged,
           "{}: the server has changed, and without GTIDs the place of {} can't be found on it; restart by time with "
           "{}, "
           "which may repeat some changes, and turn on gtid_mode for the next failover",
           name(), position().to_string(), restart_by_time());
    }
    if (is_same_server_) return;
    if (!options_.may_change_server) {
      fail(ErrorKind::kDiverged,
           "{}: the server has changed, and a FILE:OFFSET in --from or --until holds only on the old one; give GTID "
           "sets "
           "or times instead",
           name());
    }
  }

  void require_history() {
    const GtidSet& ours = cursor_.gtids();
    const ServerHistory theirs = session().history();
    const auto is_seen = [&](const Gtid& gtid) { return ours.contains(gtid); };
    // MySQL itself refuses a dump that needs what it has not logged.
    if (!is_same_server_ && !session().settings().logs_replica_updates &&
        !std::ranges::all_of(theirs.applied, is_seen)) {
      fail(ErrorKind::kServer,
           "{}: can't fail over to it, since its binlog lacks what it applied as a replica; it needs "
           "log_slave_updates=ON",
           name());
    }
    if (theirs.contains(ours)) return;
    const std::string evidence =
        fmt::format("it has executed '{}', which lacks some of '{}'", theirs.executed.to_string(), ours.to_string());
    const bool has_written = std::ranges::any_of(ours.domains(), [&](const auto& entry) {
      const auto last = theirs.executed.domains().find(entry.first);
      return last != theirs.executed.domains().end() && last->second.server_id == link_.identity.server_id &&
             entry.second.server_id != link_.identity.server_id;
    });
    if (is_same_server_ || has_written || !ours.contains(theirs.executed)) fail_diverged(evidence);
    throw ServerIsBehind{fmt::format("{} is behind: {}", name(), evidence)};
  }

  // A server that was restored from a backup gives the same GTIDs to new transactions.
  void require_same_last_transaction() {
    const TransactionHead& ours = cursor_.history().last;
    if (!ours.gtid) return;
    const Position head = session().head();
    bool is_same = true;
    try {
      GtidDump opened = dump_behind(take_session(), cursor_.history().gtids_before_last());
      LogProbe probe(std::move(opened.dump), opened.start);
      for (;;) {
        const LogCursor& theirs = probe.next();
        const TransactionHead& found = theirs.transaction();
        if (found.gtid == ours.gtid && (found.first_statement_time != 0 || theirs.ends_transaction())) {
          is_same = has_same_times(ours, found);
          break;
        }
        if (theirs.position() >= head) break;
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kPosition) throw;  // It is purged, and can't be compared.
    }
    if (is_same) return;
    std::string gtid;
    ours.gtid->append_to(gtid);
    fail_diverged(fmt::format("it has another transaction under the GTID {}", gtid));
  }

  Rejoined by_gtid() {
    Bookmark fresh{.server = link_, .skips_until = session().head()};
    GtidDump opened = dump_behind(take_session(), cursor_.gtids(), options_.replica);
    return {std::move(opened.dump), std::move(fresh), true, std::move(opened.start)};
  }

  const LogCursor& cursor_;
  const Bookmark& bookmark_;
  RejoinOptions options_;
  std::optional<Session> session_;
  ServerLink link_;
  bool is_same_server_;
  std::optional<Format> format_;
};

}  // namespace

Rejoined rejoin(const Endpoint& endpoint, const LogCursor& cursor, const Bookmark& bookmark, RejoinOptions options) {
  return Rejoiner(endpoint, cursor, bookmark, options).run();
}

std::string purged_remedy(const std::string& oldest_file) {
  return fmt::format(
      "the oldest file left is {}. Read the missing files from a backup with rowtap decode or from a replica, or copy "
      "the data anew and start with --from now, or accept the loss and start with --from earliest; and raise "
      "binlog_expire_logs_seconds",
      oldest_file);
}

}  // namespace rowtap

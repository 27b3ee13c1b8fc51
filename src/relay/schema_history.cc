#include "relay/schema_history.h"

#include "base/fail.h"
#include "capture/schema_forms.h"
#include "source/bound.h"
#include "state/checkpoint.h"
#include "state/disk_file.h"

namespace rowtap {
namespace {

constexpr int kVersion = 1;
constexpr std::string_view kSchema =
    "CREATE TABLE versions (version INTEGER PRIMARY KEY, stored_micros INTEGER NOT NULL, whole INTEGER NOT NULL, "
    "place TEXT NOT NULL, crc32 INTEGER NOT NULL, body BLOB NOT NULL, "
    "ends TEXT)";
constexpr std::chrono::microseconds kKeptFor = std::chrono::days(30);
constexpr std::int64_t kLeastAllowance = std::int64_t{256} << 10;

std::int64_t stored(std::uint64_t version) { return static_cast<std::int64_t>(version); }

// A log that was reset, or a server that was restored, passes old positions and GTIDs again at a later time.
bool is_no_later_than(const Place& place, const Place& end) {
  if (place.server != end.server) {
    return place.history.has_last && place.history.last.commit_micros <= end.history.last.commit_micros;
  }
  return place.position.file == end.position.file ? place.file_time == end.file_time : place.file_time <= end.file_time;
}

// Finds the version of a place among those between two breaks.
class StretchSearch {
 public:
  explicit StretchSearch(const Place& place) noexcept : place_(&place) {}

  void take(std::uint64_t version, const Place& from) {
    has_seen_server_ = has_seen_server_ || from.server == place_->server;
    if (!is_passed_ && place_->has_reached(from)) {
      version_ = version;
    } else if (!std::exchange(is_passed_, true)) {
      // Else they lie in different orders of the same transactions, or on unrelated servers.
      is_certain_ = from.has_reached(*place_);
    }
  }
  [[nodiscard]] std::optional<std::uint64_t> version_up_to(const Place& end) const {
    return is_certain_ && end.has_reached(*place_) && is_no_later_than(*place_, end) ? version_ : std::nullopt;
  }
  [[nodiscard]] bool has_seen_server(const Place& end) const {
    return has_seen_server_ || end.server == place_->server;
  }

 private:
  const Place* place_;
  std::optional<std::uint64_t> version_;
  bool is_passed_ = false;
  bool is_certain_ = true;
  bool has_seen_server_ = false;
};

}  // namespace

SchemaHistory::SchemaHistory(const std::string& path, Warnings::Listener warn)
    : path_(path), warnings_(std::move(warn)) {
  unless_damaged([&] { database_.emplace(path_, kVersion, kSchema); });
}

void SchemaHistory::unless_damaged(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt) throw;
    start_anew(error);
  }
}

void SchemaHistory::start_anew(const Error& damage) {
  warnings_.warn(fmt::format("{}; the schema history starts anew from the server's tables", damage.what()));
  database_.reset();
  remove_path(path_ + "-wal");
  remove_path(path_);
  database_.emplace(path_, kVersion, kSchema);
}

std::optional<Catalog> SchemaHistory::load(std::uint64_t version) {
  std::optional<Catalog> found;
  unless_damaged([&] {
    Catalog catalog;
    std::optional<std::int64_t> reached;
    database_->run(
        "SELECT version, crc32, body FROM versions WHERE version BETWEEN "
        "(SELECT max(version) FROM versions WHERE whole AND version <= ?1) AND ?1 ORDER BY version",
        {stored(version)}, [&](const Database::Row& row) {
          ByteReader body(as_bytes(row.text(2)));
          if (crc32(0, body.rest()) != row.number(1) || (reached && *reached + 1 != row.number(0))) {
            fail(ErrorKind::kCorrupt, "{} is damaged at version {}", path_, row.number(0));
          }
          catalog.apply(read_delta(body));
          reached = row.number(0);
        });
    if (reached == stored(version)) found = std::move(catalog);
  });
  return found;
}

std::optional<Catalog> SchemaHistory::go_back_to(std::uint64_t version) {
  const std::scoped_lock lock(mutex_);
  if (!pending_.empty() || version != newest_version_ || !newest_) {
    pending_.clear();
    newest_ = load(version);
    newest_version_ = version;
    allowance_ = kLeastAllowance;
  }
  unless_damaged([&] {
    database_->transact(true, [&] {
      database_->run("DELETE FROM versions WHERE version > ?1", {newest_ ? stored(version) : 0});
      database_->run("UPDATE versions SET ends = NULL WHERE version = ?1 AND ends IS NOT NULL", {stored(version)});
    });
  });
  return newest_;
}

void SchemaHistory::close(const Place& end) {
  const std::scoped_lock lock(mutex_);
  pending_.clear();
  newest_.reset();
  unless_damaged([&] {
    database_->transact(true, [&] {
      database_->run("UPDATE versions SET ends = ?2 WHERE version = ?1",
                     {stored(newest_version_), to_json(Checkpoint{end})});
    });
  });
}

std::uint64_t SchemaHistory::record(const Catalog& catalog, const Place& place) {
  if (has_recorded(catalog)) return newest_version_;
  const Catalog::Delta delta = catalog.delta_from(newest_ && allowance_ > 0 ? &*newest_ : nullptr);
  Version& version = pending_.emplace_back(Version{++newest_version_, delta.is_whole, to_json(Checkpoint{place})});
  write_delta(version.body, delta);
  const auto size = static_cast<std::int64_t>(version.body.size());
  allowance_ = delta.is_whole ? std::max(size, kLeastAllowance) : allowance_ - size;
  newest_ = catalog;
  return newest_version_;
}

void SchemaHistory::commit() {
  if (pending_.empty()) return;
  const std::scoped_lock lock(mutex_);
  unless_damaged([&] {
    database_->transact(true, [&] {
      for (const Version& version : pending_) {
        database_->run("INSERT INTO versions VALUES (?1, ?2, ?3, ?4, ?5, ?6, NULL)",
                       {stored(version.number), now_micros(), std::int64_t{version.is_whole}, version.place,
                        std::int64_t{crc32(0, version.body.bytes())}, version.body.bytes()});
      }
    });
  });
  pending_.clear();
}

std::optional<RelayPlace> SchemaHistory::newest() {
  const std::scoped_lock lock(mutex_);
  std::optional<RelayPlace> found;
  unless_damaged([&] {
    database_->run(
        "SELECT version, place FROM versions ORDER BY version DESC LIMIT 1", {}, [&](const Database::Row& row) {
          found = {checkpoint_from_json(row.text(1), path_).place, static_cast<std::uint64_t>(row.number(0))};
        });
  });
  return found;
}

std::optional<Catalog> SchemaHistory::catalog_of(std::uint64_t version) {
  const std::scoped_lock lock(mutex_);
  return load(version);
}

std::optional<Catalog> SchemaHistory::catalog_at(const Place& place, const RelayPlace& end) {
  const std::scoped_lock lock(mutex_);
  std::optional<std::uint64_t> found;
  StretchSearch search(place);
  unless_damaged([&] {
    database_->run("SELECT version, place, ends FROM versions WHERE version <= ?1 ORDER BY version",
                   {stored(end.schema_version)}, [&](const Database::Row& row) {
                     search.take(static_cast<std::uint64_t>(row.number(0)),
                                 checkpoint_from_json(row.text(1), path_).place);
                     if (row.text(2).empty()) return;
                     // A lost stretch may be from an unrelated server, whose GTIDs can look like any other's.
                     const Place ends = checkpoint_from_json(row.text(2), path_).place;
                     if (!found && search.has_seen_server(ends)) found = search.version_up_to(ends);
                     search = StretchSearch(place);
                   });
  });
  if (const auto version = search.version_up_to(end.place); version && (!found || search.has_seen_server(end.place)))
    found = version;
  return found ? load(*found) : std::nullopt;
}

void SchemaHistory::prune(std::uint64_t oldest_version) {
  const std::scoped_lock lock(mutex_);
  unless_damaged([&] {
    database_->run(
        "DELETE FROM versions WHERE version < "
        "(SELECT max(version) FROM versions WHERE whole AND version <= ?1 AND stored_micros < ?2)",
        {stored(oldest_version), now_micros() - kKeptFor.count()});
  });
}

}  // namespace rowtap

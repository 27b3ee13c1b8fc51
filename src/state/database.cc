#include "state/database.h"

#include <sqlite3.h>

#include "base/fail.h"
#include "state/disk_file.h"

namespace rowtap {

void require_known_version(std::string_view what, std::uint64_t version, std::uint64_t newest) {
  if (version <= newest) return;
  fail(ErrorKind::kState,
       "{} has format version {}, from a newer rowtap; this one reads up to version {}. It is left as it is; run the "
       "newer release again",
       what, version, newest);
}

std::int64_t Database::Row::number(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Database::Row::text(int column) const {
  const auto* const bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Database::Database(std::string path, int version, std::string_view schema)
    : path_(std::move(path)), handle_(nullptr, sqlite3_close) {
  // SQLite would make it readable for everybody.
  static_cast<void>(DiskFile(path_, DiskFile::Mode::kWrite));
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(path_.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  check(result);
  // With this the log needs no shared memory file, for which a full disk would have no room.
  run("PRAGMA locking_mode = EXCLUSIVE");
  std::int64_t stored = 0;
  run("PRAGMA user_version", {}, [&](const Row& row) { stored = row.number(0); });
  require_known_version(path_, static_cast<std::uint64_t>(stored), static_cast<std::uint64_t>(version));
  run("PRAGMA journal_mode = WAL");
  // A small log is soon written over in place, which goes on working on a full disk.
  run("PRAGMA wal_autocheckpoint = 64");
  run("PRAGMA cache_size = -256");
  if (stored != 0) return;
  transact(true, [&] {
    run(schema);
    run(fmt::format("PRAGMA user_version = {}", version));
  });
}

void Database::check(int result) const {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
  const char* const cause = sqlite3_errmsg(handle_.get());
  if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR) {
    fail(ErrorKind::kCorrupt, "{} is damaged: {}", path_, cause);
  }
  fail(ErrorKind::kIo, "{}: {}; check that its disk has room and can be written", path_, cause);
}

void Database::run(std::string_view sql, std::initializer_list<Argument> arguments,
                   const std::function<void(const Row&)>& visit) {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(handle_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  int index = 0;
  for (const Argument& argument : arguments) {
    ++index;
    if (const auto* number = std::get_if<std::int64_t>(&argument)) check(sqlite3_bind_int64(statement, index, *number));
    if (const auto* text = std::get_if<std::string_view>(&argument)) {
      check(sqlite3_bind_text64(statement, index, text->data(), text->size(), nullptr, SQLITE_UTF8));
    }
    if (const auto* bytes = std::get_if<Bytes>(&argument)) {
      check(sqlite3_bind_blob64(statement, index, bytes->data(), bytes->size(), nullptr));
    }
  }
  int result = SQLITE_ROW;
  while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
    if (visit) visit(Row(statement));
  }
  check(result);
}

void Database::transact(bool survives_power_loss, const std::function<void()>& work) {
  run(survives_power_loss ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
  run("BEGIN");
  try {
    work();
    run("COMMIT");
  } catch (...) {
    sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

}  // namespace rowtap

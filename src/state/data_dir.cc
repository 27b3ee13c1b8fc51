#include "state/data_dir.h"

#include <algorithm>
#include <filesystem>

#include "base/fail.h"

namespace rowtap {
namespace {

constexpr int kVersion = 1;
constexpr const char* kStateFile = "/state.db";

// Only this file can't be fetched again, so nothing is guessed in its place.
[[noreturn]] void fail_damaged(const Error& error) {
  if (error.kind() != ErrorKind::kCorrupt) throw Error(error);
  fail(ErrorKind::kState,
       "{}; restore the data directory from a backup, or start with a new one, where pipes to Redis go on from their "
       "checkpoints and the others need a `from`",
       error.what());
}

}  // namespace

std::unique_ptr<DataDir> DataDir::open(const std::string& path) {
  make_directory(path);
  DiskFile lock(path + "/lock", DiskFile::Mode::kWrite);
  if (!lock.try_lock()) return nullptr;
  try {
    return std::make_unique<DataDir>(path, std::move(lock));
  } catch (const Error& error) {
    fail_damaged(error);
  }
}

bool DataDir::exists(const std::string& path) {
  std::error_code error;
  return std::filesystem::exists(path + kStateFile, error) || error;
}

DataDir::DataDir(std::string path, DiskFile lock)
    : path_(std::move(path)),
      lock_(std::move(lock)),
      database_(path_ + kStateFile, kVersion, "CREATE TABLE pipes (name TEXT PRIMARY KEY, record TEXT NOT NULL)") {}

std::vector<std::string> DataDir::source_names() const {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(source_path({}), ignored)) {
    if (entry.is_directory(ignored)) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::vector<PipeRecord> DataDir::pipes() {
  const std::scoped_lock lock(mutex_);
  std::vector<PipeRecord> records;
  try {
    database_.run("SELECT name, record FROM pipes ORDER BY name", {}, [&](const Database::Row& row) {
      records.push_back(pipe_record_from_json(row.text(1), fmt::format("{}: pipe {}", database_.path(), row.text(0))));
    });
  } catch (const Error& error) {
    fail_damaged(error);
  }
  return records;
}

void DataDir::save(std::span<const PipeRecord> records, bool survives_power_loss) {
  if (records.empty()) return;
  const std::scoped_lock lock(mutex_);
  database_.transact(survives_power_loss, [&] {
    for (const PipeRecord& record : records) {
      database_.run("INSERT INTO pipes VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET record = ?2",
                    {record.name, to_json(record)});
    }
  });
}

std::optional<Membership> DataDir::membership() {
  const std::scoped_lock lock(mutex_);
  bool has_table = false;
  database_.run("SELECT 1 FROM sqlite_schema WHERE name = 'membership'", {},
                [&](const Database::Row&) { has_table = true; });
  std::optional<Membership> found;
  if (!has_table) return found;
  database_.run("SELECT node, cluster FROM membership", {}, [&](const Database::Row& row) {
    found = {std::string(row.text(0)), std::string(row.text(1))};
  });
  return found;
}

void DataDir::set_membership(const std::optional<Membership>& membership) {
  const std::scoped_lock lock(mutex_);
  database_.transact(true, [&] {
    database_.run("DROP TABLE IF EXISTS membership");
    if (!membership) return;
    database_.run("CREATE TABLE membership (node TEXT NOT NULL, cluster TEXT NOT NULL)");
    database_.run("INSERT INTO membership VALUES (?1, ?2)", {membership->node, membership->cluster});
  });
}

}  // namespace rowtap

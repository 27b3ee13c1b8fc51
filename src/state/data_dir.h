#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "state/database.h"
#include "state/disk_file.h"
#include "state/record_store.h"

namespace rowtap {

// Of a data directory whose records are copies of a cluster's. Both are random names.
struct Membership {
  std::string node;
  std::string cluster;

  bool operator==(const Membership&) const = default;
};

// A service's data directory, locked while this lives: where things are in it, and the pipes' records. For any thread.
class DataDir final : public RecordStore {
 public:
  // Makes it if need be. Null if another process has the lock. Throws ErrorKind::kState or kIo.
  static std::unique_ptr<DataDir> open(const std::string& path);
  static bool exists(const std::string& path);

  DataDir(std::string path, DiskFile lock);

  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  [[nodiscard]] std::string source_path(const std::string& source) const { return path_ + "/sources/" + source; }
  [[nodiscard]] std::string pipe_path(const std::string& pipe) const { return path_ + "/pipes/" + pipe; }
  [[nodiscard]] std::string sink_state_path(const std::string& pipe) const { return pipe_path(pipe) + "/sink"; }
  [[nodiscard]] std::string catch_up_path(const std::string& pipe) const { return pipe_path(pipe) + "/catch-up"; }
  // Those that have a relay log.
  [[nodiscard]] std::vector<std::string> source_names() const;

  // Ordered by name.
  std::vector<PipeRecord> pipes();
  using RecordStore::save;
  // All or none.
  void save(std::span<const PipeRecord> records, bool survives_power_loss) override;

  std::optional<Membership> membership();
  void set_membership(const std::optional<Membership>& membership);

 private:
  std::string path_;
  DiskFile lock_;
  std::mutex mutex_;
  Database database_;
};

}  // namespace rowtap

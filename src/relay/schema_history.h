#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/warnings.h"
#include "relay/frames.h"
#include "schema/catalog.h"
#include "state/database.h"

namespace rowtap {

// A source's catalog at each place of its relay log, and for some time before. Versions rise by one. Each is stored as
// a difference, and now and then whole. For any thread. What is damaged counts as unknown, with a warning.
class SchemaHistory {
 public:
  SchemaHistory(const std::string& path, Warnings::Listener warn);

  // For the writer. Makes `version` the newest, and returns its catalog; without one the history is left empty.
  std::optional<Catalog> go_back_to(std::uint64_t version);
  // For a log that goes on behind a break: the newest version holds up to `end`, and the next has nothing to do with
  // it.
  void close(const Place& end);
  // Adds a version that holds from `place` on, unless the catalog is unchanged. Returns the newest version.
  std::uint64_t record(const Catalog& catalog, const Place& place);
  [[nodiscard]] bool has_recorded(const Catalog& catalog) const noexcept {
    return newest_ && newest_->is_copy_of(catalog);
  }
  // Makes what was recorded durable.
  void commit();

  // The newest version that is stored, and the place from which it holds.
  std::optional<RelayPlace> newest();
  std::optional<Catalog> catalog_of(std::uint64_t version);
  // Nothing unless `place` is known to lie between the oldest version and `end`, the relay log's.
  std::optional<Catalog> catalog_at(const Place& place, const RelayPlace& end);
  // Drops versions that are not needed from `oldest_version` on, nor for the last 30 days.
  void prune(std::uint64_t oldest_version);

 private:
  struct Version {
    std::uint64_t number = 0;
    bool is_whole = false;
    std::string place;
    Buffer body;
  };

  std::optional<Catalog> load(std::uint64_t version);
  void unless_damaged(const std::function<void()>& work);
  void start_anew(const Error& damage);

  std::string path_;
  Warnings warnings_;
  std::mutex mutex_;
  std::optional<Database> database_;

  // The writer's.
  std::optional<Catalog> newest_;
  std::uint64_t newest_version_ = 0;
  std::vector<Version> pending_;
  // How many bytes of differences are still worth less than another whole version.
  std::int64_t allowance_ = 0;
};

}  // namespace rowtap

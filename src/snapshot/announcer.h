#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/warnings.h"
#include "rowtap/snapshot_listener.h"

namespace rowtap {

struct SnapshotListeners::State {
  struct Entry {
    std::shared_ptr<SnapshotListener> listener;
    std::atomic<bool> is_removed = false;
  };
  using Entries = std::vector<std::shared_ptr<Entry>>;

  std::mutex mutex;
  Entries entries;
  // Rises with every change of `entries`, so that a row needs no lock.
  std::atomic<std::uint64_t> version = 0;
  std::atomic<std::uint64_t> failures = 0;
};

// Calls a snapshot's listeners, for one thread.
class Announcer {
 public:
  // `listeners` may be null. `warnings` must outlive the announcer.
  Announcer(std::shared_ptr<SnapshotListeners> listeners, const Warnings& warnings) noexcept
      : listeners_(std::move(listeners)), warnings_(&warnings) {}

  void table_start(const Table& table, const TableStart& start);
  void rows(std::span<const Change> rows);
  void table_complete(const Table& table, std::uint64_t rows);

 private:
  template <typename Call>
  void announce(std::size_t events, Call call);
  void note_failure(std::string_view what);

  std::shared_ptr<SnapshotListeners> listeners_;
  const Warnings* warnings_;
};

}  // namespace rowtap

#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "rowtap/snapshot.h"
#include "snapshot/table_list.h"
#include "snapshot/table_reader.h"
#include "snapshot/throttle.h"

namespace rowtap {

// Reads a snapshot's tables on a thread of its own, so that the server works while the rows before are being used.
class ReadAhead {
 public:
  struct Item {
    enum class Kind : std::uint8_t { kWarning, kTableStart, kRows, kTableComplete, kEnd, kFailure };

    Kind kind = Kind::kEnd;
    // A table's items have its plan.
    Chunk chunk;
    TableStart start;
    std::string warning;
    // An Error, or Stopped.
    std::exception_ptr failure;
  };

  // `stop` must outlive the reader, and is raised when it goes.
  ReadAhead(ServerAddress server, SnapshotOptions options, StopSignal& stop);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead();

  // Nothing if none came within `wait`. kEnd or kFailure is the last.
  std::optional<Item> take(std::chrono::milliseconds wait);

 private:
  void run() noexcept;
  std::vector<TableToCopy> missed_tables(const TableScope& scope, const std::vector<TableToCopy>& copied);
  void copy_tables(const std::vector<TableToCopy>& tables);
  void copy_table(const ObjectName& name, const TableStart& start);
  std::string creation_time(const ObjectName& name);
  Chunk until_read(const ObjectName& name, const std::function<Chunk()>& read);
  void put(Item item);

  SnapshotOptions options_;
  StopSignal* stop_;
  Warnings warnings_;
  ReadingLink link_;
  Throttle throttle_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> items_;
  bool is_closing_ = false;
  std::thread thread_;
};

}  // namespace rowtap

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "migrate/meta_file.h"
#include "source/bound.h"
#include "source/server_follower.h"

namespace rowtap {

// The event at a cursor, with the boundaries on either side of its transaction.
struct CursorEvent {
  enum class Kind : std::uint8_t {
    kEnd,
    kTableDdl,    // A transaction by itself.
    kCompressed,  // All events in it have this offset.
    kOther,       // More of the transaction follows, or Canal takes no acknowledgement there.
  };

  Kind kind = Kind::kOther;
  std::optional<Gtid> gtid;
  Place before;
  Place behind;
};

// Finds places in one server's binlog. Everything throws what sessions and dumps do.
class LogSearch {
 public:
  // On the first of the hosts.
  explicit LogSearch(ServerAddress address);
  LogSearch(const LogSearch&) = delete;
  LogSearch& operator=(const LogSearch&) = delete;

  [[nodiscard]] Session connect() const { return link_.connect(); }
  [[nodiscard]] const ServerLink& server() const noexcept { return link_; }
  [[nodiscard]] bool has_gtids() const noexcept { return settings_.gtids; }
  [[nodiscard]] bool lower_case_table_names() const noexcept { return settings_.lower_case_table_names; }
  [[nodiscard]] bool has_purged(const std::string& file) const;

  // Nothing unless an event of the cursor's time and origin begins at its offset.
  [[nodiscard]] std::optional<CursorEvent> event_at(const CanalCursor& cursor) const;
  // An offset inside a transaction gives the place before it.
  [[nodiscard]] Place place_of(const Bound& from) const;
  // Up to the head.
  void scan_from(const Place& start, const std::function<void(const LogCursor&)>& visit) const;

 private:
  // Reads until `is_done` says so or the head is reached, and returns the place behind the settled transactions.
  Place walk(const DumpStart& start, const std::function<bool(ServerFollower&)>& is_done) const;
  // At the cursor's offset. It notes the file in the last checkpoint event before that.
  std::optional<CursorEvent> event_in(const std::string& file, const CanalCursor& cursor,
                                      std::string& checkpoint_file) const;
  [[nodiscard]] Place place_at(const ServerFollower& follower) const;

  ServerAddress address_;
  StopSignal stop_;
  ServerLink link_;
  Flavor flavor_ = Flavor::kMySql;
  ServerSettings settings_;
  std::vector<BinlogFile> files_;
  Position head_;
};

}  // namespace rowtap

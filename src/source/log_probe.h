#pragma once

#include <cstdint>

#include "binlog/log_cursor.h"
#include "mysql/binlog_dump.h"
#include "source/session.h"

namespace rowtap {

// Far above the ids that people give their servers. Two connections with one id would evict each other.
std::uint32_t random_server_id();

// How a connection presents itself.
struct Replica {
  std::uint32_t server_id = random_server_id();
  // It wants the statements that rows came from.
  bool with_sql = false;
};

BinlogDump dump_from(Session session, const Position& position, Replica replica = {});

// A dump by GTID that the server has agreed to, behind the event that names the file where it starts.
struct GtidDump {
  BinlogDump dump;
  Position start;
};

GtidDump dump_behind(Session session, const GtidSet& gtids, Replica replica = {});

// Events that a server sends first wherever a dump starts.
constexpr bool opens_every_dump(EventType type) noexcept {
  return type == EventType::kFormatDescription || type == EventType::kStartEncryption;
}

// A short look into a server's log, which does not survive a lost connection.
class LogProbe {
 public:
  explicit LogProbe(BinlogDump dump, Position start = {});

  // Waits for the next event. A server with nothing to send sends heartbeats.
  const LogCursor& next();
  // Reads up to the format description with which every dump opens.
  const Format& read_format();
  // Then, the event at which the dump was asked to start.
  const LogCursor& read_first_event();

  [[nodiscard]] const LogCursor& cursor() const noexcept { return cursor_; }
  // The rest of the dump.
  BinlogDump release() && { return std::move(dump_); }

 private:
  BinlogDump dump_;
  LogCursor cursor_;
};

}  // namespace rowtap

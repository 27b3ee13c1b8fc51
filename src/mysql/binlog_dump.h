#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "base/bytes.h"
#include "mysql/connection.h"

namespace rowtap {

// Where a dump starts: at `file` and `offset`, or if `by_gtid` behind the transactions in `gtids`.
struct DumpRequest {
  std::string file;
  std::uint32_t offset = 4;
  bool by_gtid = false;
  // For MySQL the binary encoding of the set, for MariaDB its text.
  std::string gtids;
  std::uint32_t server_id = 0;
  // Wait for new events, with heartbeats; else end at the head of the log.
  bool follow = true;
};

// A connection that has been turned into a replica's stream of events.
class BinlogDump {
 public:
  BinlogDump(Connection connection, const DumpRequest& request);

  enum class Status { kEvent, kIdle, kEnd };
  // kEvent: event() holds the next event until the next call. kIdle: none came within `wait`, which may be zero.
  // kEnd: the head was reached without `follow`. A server that says nothing for ServerAddress::timeout, or ends a dump
  // that follows, is ErrorKind::kConnection; one that can't serve the position is kPosition.
  Status next(std::chrono::milliseconds wait);
  [[nodiscard]] Bytes event() const noexcept;

  // Whether the events ahead of the first format description end in a CRC32.
  [[nodiscard]] bool starts_with_checksums() const noexcept;
};

}  // namespace rowtap

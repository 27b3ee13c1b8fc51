#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "base/bytes.h"
#include "mysql/connection.h"
#include "mysql/packet_joiner.h"

struct ssl_st;

namespace rowtap {

// Where a dump starts: at `file` and `offset`, or if `by_gtid` behind the transactions in `gtids`.
struct DumpRequest {
  std::string file;
  std::uint32_t offset = 4;
  bool by_gtid = false;
  // For MySQL the binary encoding of the set, for MariaDB its text.
  std::string gtids;
  // A second dump with the same id evicts the first. Zero evicts nobody, but can't `follow`.
  std::uint32_t server_id = 0;
  // Wait for new events, with heartbeats; else end at the head of the log.
  bool follow = true;
  // Have MariaDB send the statement ahead of its rows, which can double the bytes.
  bool with_annotations = true;
};

// A connection that has been turned into a replica's stream of events.
//
// It reads the socket itself. mysql_net_read_packet can't return in the middle of a packet, which kIdle needs, and it
// copies each event: on the bulk and oltp workloads it took 12 to 14% more CPU time, and 3 to 10% more under TLS.
class BinlogDump {
 public:
  BinlogDump(Connection connection, const DumpRequest& request);

  enum class Status { kEvent, kIdle, kEnd };
  // kEvent: event() holds the next event until the next call. kIdle: none came within `wait`, which may be zero.
  // kEnd: the head was reached without `follow`. A server that says nothing for ServerAddress::timeout, or ends a dump
  // that follows, is ErrorKind::kConnection; one that can't serve the position is kPosition.
  // A killed dump may end just as a complete one does, so hold the last position against the head.
  Status next(std::chrono::milliseconds wait);
  [[nodiscard]] Bytes event() const noexcept { return packets_.message().subspan(1); }

  // Whether the events ahead of the first format description end in a CRC32. They do, because we ask for it.
  [[nodiscard]] static bool starts_with_checksums() noexcept { return true; }

 private:
  bool next_message();
  Status end_of_events();
  bool receive(std::chrono::milliseconds wait);
  std::size_t read_some(std::span<char> into);
  [[noreturn]] void fail_broken(std::string_view reason) const;

  Connection connection_;
  int socket_ = -1;
  ssl_st* tls_ = nullptr;
  bool follow_;
  bool ended_ = false;
  PacketJoiner packets_;
  std::chrono::steady_clock::duration silence_{};  // Time spent waiting since the last byte.
};

}  // namespace rowtap

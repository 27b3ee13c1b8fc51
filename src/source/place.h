#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "binlog/log_cursor.h"

namespace rowtap {

// File offsets hold only on the server that has this identity.
struct ServerIdentity {
  std::uint32_t server_id = 0;
  std::string uuid;

  bool operator==(const ServerIdentity&) const = default;
};

// An event in the cursor's file, by which the file can be recognised. An offset of zero is none.
struct EventMark {
  std::uint64_t offset = 0;
  std::uint64_t digest = 0;

  bool operator==(const EventMark&) const = default;
};

// A boundary between transactions in a server's log, with all that it takes to go on from there in another process,
// and to prove that the server still has the history that led to it.
struct Place {
  ServerIdentity server;
  Position position;
  // When position's file was opened; zero if the stream has not seen its head.
  std::uint32_t file_time = 0;
  EventMark mark;
  // Up to here `position` may lie before transactions that `history` already holds.
  std::optional<Position> skips_until;
  // The server gives transactions GTIDs.
  bool uses_gtids = false;
  SettledHistory history;

  // Whether history.gtids says where this is, on any server.
  [[nodiscard]] bool is_located_by_gtids() const noexcept {
    return (uses_gtids || history.has_last) && history.is_located_by_gtids();
  }
  // Whether all that lies before `earlier` lies before this place too. False if they don't compare.
  [[nodiscard]] bool has_reached(const Place& earlier) const;
  // Whether the same transactions lie before both, as far as they tell; events that change nothing may lie between.
  [[nodiscard]] bool is_level_with(const Place& other) const;
  // As --from reads it.
  [[nodiscard]] std::string to_string() const;

  bool operator==(const Place&) const = default;
};

}  // namespace rowtap

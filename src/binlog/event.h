#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/byte_reader.h"
#include "base/fail.h"
#include "base/server_version.h"

namespace rowtap {

enum class EventType : std::uint8_t {
  kStartV3 = 1,
  kQuery = 2,
  kStop = 3,
  kRotate = 4,
  kIntvar = 5,
  kAppendBlock = 9,
  kDeleteFile = 11,
  kRand = 13,
  kUserVar = 14,
  kFormatDescription = 15,
  kXid = 16,
  kBeginLoadQuery = 17,
  kExecuteLoadQuery = 18,
  kTableMap = 19,
  kWriteRowsV1 = 23,
  kUpdateRowsV1 = 24,
  kDeleteRowsV1 = 25,
  kIncident = 26,
  kHeartbeat = 27,
  kIgnorable = 28,
  kRowsQuery = 29,
  kWriteRows = 30,
  kUpdateRows = 31,
  kDeleteRows = 32,
  kGtid = 33,
  kAnonymousGtid = 34,
  kPreviousGtids = 35,
  kTransactionContext = 36,
  kViewChange = 37,
  kXaPrepare = 38,
  kPartialUpdateRows = 39,
  kTransactionPayload = 40,
  kHeartbeatV2 = 41,
  kTaggedGtid = 42,
  // MariaDB's own.
  kAnnotateRows = 160,
  kBinlogCheckpoint = 161,
  kMariaDbGtid = 162,
  kGtidList = 163,
  kStartEncryption = 164,
  kQueryCompressed = 165,
  kWriteRowsCompressedV1 = 166,
  kUpdateRowsCompressedV1 = 167,
  kDeleteRowsCompressedV1 = 168,
  kWriteRowsCompressed = 169,
  kUpdateRowsCompressed = 170,
  kDeleteRowsCompressed = 171,
};

// What an event of a type means to a reader of transactions.
enum class EventRole : std::uint8_t {
  kUnknown,
  kControl,  // About the log itself; may stand anywhere.
  kGtid,
  kQuery,
  kStatementContext,  // Values and files for the statement that follows.
  kRowsQuery,
  kTableMap,
  kRows,
  kXid,
  kXaPrepare,
  kPayload,
  kIncident,
};

EventRole role_of(EventType type) noexcept;

constexpr bool is_heartbeat(EventType type) noexcept {
  return type == EventType::kHeartbeat || type == EventType::kHeartbeatV2;
}

inline constexpr std::size_t kEventHeaderBytes = 19;
inline constexpr std::size_t kChecksumBytes = 4;
// The servers' limit on a packet is 1 GiB; an event adds its headers to that.
inline constexpr std::size_t kMaxEventBytes = (std::size_t{1} << 30) + (std::size_t{1} << 20);

// A view of one event.
struct Event {
  static constexpr std::uint16_t kInUse = 0x01;
  static constexpr std::uint16_t kThreadSpecific = 0x04;
  static constexpr std::uint16_t kArtificial = 0x20;
  static constexpr std::uint16_t kWrittenByReplica = 0x40;
  static constexpr std::uint16_t kIgnorable = 0x80;

  std::uint32_t timestamp = 0;
  EventType type{};
  std::uint32_t server_id = 0;
  std::uint32_t size = 0;
  // The low 32 bits of the offset behind the event in the server's file; zero if it has no place there.
  std::uint32_t end_position = 0;
  std::uint16_t flags = 0;
  // Behind the header, without the checksum.
  Bytes body;

  [[nodiscard]] bool has(std::uint16_t flag) const noexcept { return (flags & flag) != 0; }
};

// Reads the header at the front of `bytes`; `body` becomes the rest of them. Throws ErrorKind::kCorrupt if the size is
// impossible. Inline, since an Event that is returned through memory is read back before its stores have landed.
[[gnu::always_inline]] inline Event parse_event_header(Bytes bytes) {
  ByteReader reader(bytes);
  ByteReader header(reader.take(kEventHeaderBytes));
  const Event event{.timestamp = header.u32(),
                    .type = header.read<EventType>(),
                    .server_id = header.u32(),
                    .size = header.u32(),
                    .end_position = header.u32(),
                    .flags = header.u16(),
                    .body = reader.rest()};
  if (event.size < kEventHeaderBytes || event.size > kMaxEventBytes) {
    fail(ErrorKind::kCorrupt, "an event claims the impossible size of {} bytes", event.size);
  }
  return event;
}

std::uint32_t crc32(std::uint32_t seed, Bytes bytes) noexcept;
// Throws ErrorKind::kCorrupt if they differ.
void require_checksum(std::uint32_t computed, Bytes stored);

// How the events that follow a format description are laid out.
struct Format {
  ServerVersion server;
  // Of the format description itself, which identify a file.
  std::uint32_t timestamp = 0;
  std::uint32_t server_id = 0;
  // The file is the first since the server started.
  bool follows_restart = false;
  bool checksums = false;
  std::array<std::uint8_t, 256> post_header_bytes{};

  [[nodiscard]] std::size_t post_header_size(EventType type) const noexcept {
    return post_header_bytes[static_cast<std::uint8_t>(type)];
  }
};

// Reads a whole format description event and verifies its checksum.
Format parse_format(Bytes event);

}  // namespace rowtap

#include "binlog/event.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <string>

namespace rowtap {
namespace {

constexpr std::size_t kFlagsOffset = 17;
// Binlog version, server version, start time and header size.
constexpr std::size_t kFixedFormatBytes = 2 + 50 + 4 + 1;
// The checksum algorithm and the checksum.
constexpr std::size_t kFormatTrailerBytes = 1 + kChecksumBytes;

// The server clears the in-use flag when it closes the file, so the checksum is that of the event without it.
std::uint32_t format_checksum_if_enabled(Bytes event) {
  std::string copy(as_text(event.first(event.size() - kChecksumBytes)));
  copy[kFlagsOffset] = static_cast<char>(copy[kFlagsOffset] & ~Event::kInUse);
  copy.back() = 1;
  return crc32(0, as_bytes(copy));
}

// Servers that know of checksums end this event with a trailer, even if they write none. The event's entry in its own
// table of sizes tells; the version is the fallback, so that one damaged byte can't turn verification off.
bool has_trailer(Bytes sizes, ServerVersion server) {
  constexpr std::size_t kOwnEntry = static_cast<std::size_t>(EventType::kFormatDescription) - 1;
  return server.is_mysql_from(50601) || server.is_mariadb_from(50300) ||
         (sizes.size() > kOwnEntry &&
          std::to_integer<std::size_t>(sizes[kOwnEntry]) + kFormatTrailerBytes == kFixedFormatBytes + sizes.size());
}

}  // namespace

EventRole role_of(EventType type) noexcept {
  using enum EventType;
  switch (type) {
    case kStop:
    case kRotate:
    case kFormatDescription:
    case kHeartbeat:
    case kHeartbeatV2:
    case kIgnorable:
    case kPreviousGtids:
    case kTransactionContext:
    case kViewChange:
    case kBinlogCheckpoint:
    case kGtidList:
    case kStartEncryption:
      return EventRole::kControl;
    case kGtid:
    case kAnonymousGtid:
    case kTaggedGtid:
    case kMariaDbGtid:
      return EventRole::kGtid;
    case kQuery:
    case kQueryCompressed:
    case kExecuteLoadQuery:
      return EventRole::kQuery;
    case kIntvar:
    case kRand:
    case kUserVar:
    case kBeginLoadQuery:
    case kAppendBlock:
    case kDeleteFile:
      return EventRole::kStatementContext;
    case kRowsQuery:
    case kAnnotateRows:
      return EventRole::kRowsQuery;
    case kTableMap:
      return EventRole::kTableMap;
    case kWriteRowsV1:
    case kUpdateRowsV1:
    case kDeleteRowsV1:
    case kWriteRows:
    case kUpdateRows:
    case kDeleteRows:
    case kPartialUpdateRows:
    case kWriteRowsCompressedV1:
    case kUpdateRowsCompressedV1:
    case kDeleteRowsCompressedV1:
    case kWriteRowsCompressed:
    case kUpdateRowsCompressed:
    case kDeleteRowsCompressed:
      return EventRole::kRows;
    case kXid:
      return EventRole::kXid;
    case kXaPrepare:
      return EventRole::kXaPrepare;
    case kTransactionPayload:
      return EventRole::kPayload;
    case kIncident:
      return EventRole::kIncident;
    default:
      return EventRole::kUnknown;
  }
}

std::uint32_t crc32(std::uint32_t seed, Bytes bytes) noexcept {
  return crc32_gzip_refl(seed, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

void require_checksum(std::uint32_t computed, Bytes stored) {
  if (computed != ByteReader(stored).u32()) fail(ErrorKind::kCorrupt, "the event's CRC32 checksum does not match");
}

Format parse_format(Bytes event) {
  const Event header = parse_event_header(event);
  ByteReader reader(header.body);
  const std::uint16_t binlog_version = reader.u16();
  const std::string_view version_text = reader.text(50);
  Format format{.server = ServerVersion::parse(version_text.substr(0, version_text.find('\0'))),
                .timestamp = header.timestamp,
                .server_id = header.server_id,
                .follows_restart = reader.u32() != 0};
  const std::uint8_t header_size = reader.u8();

  Bytes sizes = reader.take_rest();
  if (has_trailer(sizes, format.server)) {
    ByteReader tail(sizes);
    sizes = tail.take(sizes.size() - kFormatTrailerBytes);
    const std::uint8_t algorithm = tail.u8();
    const std::uint32_t checksum = format_checksum_if_enabled(event);
    format.checksums = algorithm == 1;
    if (format.checksums) {
      require_checksum(checksum, tail.rest());
    } else if (tail.u32() == checksum || (algorithm != 0 && algorithm != 255)) {
      fail(ErrorKind::kCorrupt, "the byte that names the checksum algorithm is damaged");
    }
  }
  if (binlog_version != 4 || header_size != kEventHeaderBytes) {
    fail(ErrorKind::kCorrupt, "the format description has binlog version {} and headers of {} bytes, not 4 and 19",
         binlog_version, header_size);
  }
  sizes = sizes.first(std::min(sizes.size(), format.post_header_bytes.size() - 1));
  std::ranges::transform(sizes, format.post_header_bytes.begin() + 1, std::to_integer<std::uint8_t>);
  // A MariaDB can be told to report any version, but it alone has this many types of event.
  if (sizes.size() >= static_cast<std::size_t>(EventType::kAnnotateRows)) format.server.flavor = Flavor::kMariaDb;
  return format;
}

}  // namespace rowtap

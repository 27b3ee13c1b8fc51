#include "binlog/control_events.h"

#include <algorithm>

#include "base/byte_reader.h"
#include "base/fail.h"
#include "base/utf8.h"
#include "binlog/varint.h"

namespace rowtap {
namespace {

// The name goes into messages and into JSON.
std::string file_name(std::string_view text) {
  constexpr std::size_t kMaxNameBytes = 512;
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' '; };
  if (text.size() > kMaxNameBytes || !is_utf8(text) || std::ranges::any_of(text, is_control)) {
    fail(ErrorKind::kCorrupt, "the event names an impossible file");
  }
  return std::string(text.substr(text.rfind('/') + 1));
}

XaId read_xa_id(ByteReader& reader, std::size_t length_width) {
  const auto format_id = reader.read<std::int32_t>();
  const std::uint64_t gtrid_size = reader.uint_le(length_width);
  const std::uint64_t bqual_size = reader.uint_le(length_width);
  return {.gtrid = reader.text(gtrid_size), .bqual = reader.text(bqual_size), .format_id = format_id};
}

void require_valid(const Gtid& gtid) {
  if (gtid.number == 0 || gtid.number >> 63 != 0 || !(gtid.tag.empty() || is_gtid_tag(gtid.tag))) {
    fail(ErrorKind::kCorrupt, "the event holds an invalid GTID");
  }
}

GtidEvent parse_mysql_gtid(const Event& event) {
  constexpr std::size_t kLogicalClockBytes = 1 + 8 + 8;
  constexpr std::size_t kTimeBytes = 7;
  constexpr std::uint64_t kOriginalTimeFollows = std::uint64_t{1} << 55;
  ByteReader reader(event.body);
  GtidEvent result;
  reader.skip(1);
  const auto uuid = reader.read<Uuid>();
  const std::uint64_t number = reader.u64();
  if (event.type == EventType::kGtid) require_valid(result.gtid.emplace(Gtid{.uuid = uuid, .number = number}));
  if (reader.remaining() < kLogicalClockBytes) return result;
  reader.skip(1);
  result.last_committed = reader.u64();
  result.sequence_number = reader.u64();
  if (reader.remaining() >= kTimeBytes) {
    const std::uint64_t immediate = reader.uint_le(kTimeBytes);
    result.original_commit_micros = (immediate & kOriginalTimeFollows) != 0 ? reader.uint_le(kTimeBytes) : immediate;
  }
  return result;
}

// A message of MySQL's serialization library: version, size and last required field, then fields by rising number.
[[gnu::noinline]] GtidEvent parse_tagged_gtid(const Event& event) {
  enum Field { kUuid = 1, kNumber, kTag, kLastCommitted, kSequenceNumber, kImmediateTime, kOriginalTime };
  constexpr std::uint64_t kFieldCount = 12;
  ByteReader reader(event.body);
  read_varint(reader);
  read_varint(reader);
  if (read_varint(reader) > kFieldCount) fail(ErrorKind::kUnsupported, "the GTID event needs a newer rowtap");
  GtidEvent result;
  Gtid& gtid = result.gtid.emplace();
  while (!reader.at_end()) {
    const std::uint64_t field = read_varint(reader);
    if (field > kOriginalTime) break;
    if (field == kUuid) {
      for (std::uint8_t& byte : gtid.uuid) byte = static_cast<std::uint8_t>(read_varint(reader));
      continue;
    }
    const std::uint64_t value = read_varint(reader);
    if (field == kNumber) gtid.number = (value & 1) != 0 ? 0 : value >> 1;  // The low bit is the sign.
    if (field == kTag) gtid.tag = reader.text(value);
    if (field == kLastCommitted) result.last_committed = value >> 1;
    if (field == kSequenceNumber) result.sequence_number = value >> 1;
    if (field == kImmediateTime || field == kOriginalTime) result.original_commit_micros = value;
  }
  require_valid(gtid);
  return result;
}

GtidEvent parse_mariadb_gtid(const Event& event) {
  constexpr unsigned kStandalone = 1;
  constexpr unsigned kHasCommitId = 2;
  constexpr unsigned kHasXaId = 64 | 128;
  constexpr unsigned kAlterStartsOrFails = 2 | 8;
  ByteReader reader(event.body);
  const std::uint64_t number = reader.u64();
  GtidEvent result{
      .gtid = Gtid{.flavor = Flavor::kMariaDb, .domain = reader.u32(), .server_id = event.server_id, .number = number}};
  const unsigned flags = reader.u8();
  result.begins_group = (flags & kStandalone) == 0;
  if ((flags & kHasCommitId) != 0) reader.skip(8);
  if ((flags & kHasXaId) != 0) result.xa = read_xa_id(reader, 1);
  result.uncommitted_alter = !reader.at_end() && (reader.u8() & kAlterStartsOrFails) != 0;
  return result;
}

}  // namespace

Position parse_rotate(const Event& event) {
  ByteReader reader(event.body);
  const std::uint64_t offset = reader.u64();
  return {file_name(as_text(reader.rest())), offset};
}

Position parse_heartbeat(const Event& event) {
  if (event.type == EventType::kHeartbeat) return {file_name(as_text(event.body)), event.end_position};
  enum Field { kEnd = 0, kFile = 1, kOffset = 2 };
  Position position{.offset = event.end_position};
  ByteReader reader(event.body);
  while (!reader.at_end()) {
    const std::uint64_t field = reader.length_encoded();
    if (field == kEnd) break;
    const Bytes value = reader.take(reader.length_encoded());
    if (field == kFile) position.file = file_name(as_text(value));
    if (field == kOffset) position.offset = ByteReader(value).length_encoded();
  }
  return position;
}

GtidSet parse_previous_gtids(const Event& event) {
  if (event.type == EventType::kPreviousGtids) return GtidSet::decode(event.body);
  constexpr std::uint32_t kCountBits = 0x0fffffff;
  ByteReader reader(event.body);
  GtidSet set;
  // A domain has one entry for each server that wrote in it, the latest last.
  for (std::uint32_t count = reader.u32() & kCountBits; count > 0; --count) {
    set.add({.flavor = Flavor::kMariaDb, .domain = reader.u32(), .server_id = reader.u32(), .number = reader.u64()});
  }
  return set;
}

GtidEvent parse_gtid(const Event& event) {
  if (event.type == EventType::kMariaDbGtid) return parse_mariadb_gtid(event);
  GtidEvent result = event.type == EventType::kTaggedGtid ? parse_tagged_gtid(event) : parse_mysql_gtid(event);
  constexpr std::uint64_t kYear10000Micros = 253'402'300'800'000'000;
  if (result.original_commit_micros >= kYear10000Micros) fail(ErrorKind::kCorrupt, "the commit time is impossible");
  return result;
}

XaPrepareEvent parse_xa_prepare(const Event& event) {
  ByteReader reader(event.body);
  return {.one_phase = reader.u8() != 0, .id = read_xa_id(reader, 4)};
}

std::uint64_t parse_xid(const Event& event) { return ByteReader(event.body).u64(); }

std::string_view parse_incident(const Event& event) {
  ByteReader reader(event.body);
  reader.skip(2);
  return reader.at_end() ? std::string_view() : reader.text(reader.u8());
}

}  // namespace rowtap

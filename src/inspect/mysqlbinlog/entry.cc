#include "inspect/mysqlbinlog/entry.h"

#include <array>

#include "binlog/query_event.h"
#include "binlog/table_map.h"

namespace rowtap::mysqlbinlog {
namespace {

template <typename... Fields>
void append_fields(Buffer& out, const Fields&... fields) {
  (out.append(std::as_bytes(std::span(&fields, 1))), ...);
}

}  // namespace

Entry read_entry(Bytes whole, Format& format) {
  Entry entry{.event = parse_event_header(whole), .whole = whole};
  if (entry.event.size != whole.size()) fail(ErrorKind::kCorrupt, "the event's size is not the one in its header");
  const bool describes_format = entry.event.type == EventType::kFormatDescription;
  if (describes_format) format = parse_format(whole);
  entry.has_checksum = format.checksums;
  if (!entry.has_checksum) return entry;
  if (entry.event.body.size() < kChecksumBytes) fail(ErrorKind::kCorrupt, "the event is too short for its checksum");
  entry.event.body = entry.event.body.first(entry.event.body.size() - kChecksumBytes);
  if (!describes_format)
    require_checksum(crc32(0, whole.first(whole.size() - kChecksumBytes)), whole.last(kChecksumBytes));
  return entry;
}

Entry make_entry(const Event& header, std::initializer_list<Bytes> body, bool with_checksum, Buffer& storage) {
  std::size_t body_bytes = 0;
  for (const Bytes piece : body) body_bytes += piece.size();
  Event event = header;
  event.size = static_cast<std::uint32_t>(kEventHeaderBytes + body_bytes + (with_checksum ? kChecksumBytes : 0));
  storage.clear();
  append_fields(storage, event.timestamp, event.type, event.server_id, event.size, event.end_position, event.flags);
  for (const Bytes piece : body) storage.append(piece);
  if (with_checksum) append_fields(storage, crc32(0, storage.bytes()));
  event.body = storage.bytes().subspan(kEventHeaderBytes, body_bytes);
  return {event, storage.bytes(), with_checksum};
}

Entry with_renamed_database(const Entry& entry, const Format& format, const Renames& renames, Buffer& storage) {
  constexpr std::size_t kQueryLengthOffset = 8;
  const Bytes body = entry.event.body;
  const EventRole role = role_of(entry.event.type);
  if (role != EventRole::kQuery && role != EventRole::kTableMap) return entry;
  const std::string_view name = role == EventRole::kQuery
                                    ? parse_query(entry.event, format, storage).database
                                    : parse_mapped_name(split_table_map(entry.event, format).description).database;
  const auto rename = renames.find(name);
  if (rename == renames.end()) return entry;

  const auto start = static_cast<std::size_t>(name.data() - as_text(body).data());
  const std::size_t length_offset = role == EventRole::kQuery ? kQueryLengthOffset : start - 1;
  const std::array length{static_cast<std::byte>(rename->second.size())};
  // A packed event is shown with an end position that it does not store.
  Entry renamed = make_entry(parse_event_header(entry.whole),
                             {body.first(length_offset), length, body.first(start).subspan(length_offset + 1),
                              as_bytes(rename->second), body.subspan(start + name.size())},
                             entry.has_checksum, storage);
  renamed.event.end_position = entry.event.end_position;
  return renamed;
}

}  // namespace rowtap::mysqlbinlog

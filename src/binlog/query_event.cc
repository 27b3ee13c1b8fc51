#include "binlog/query_event.h"

#include "base/byte_reader.h"
#include "base/fail.h"
#include "base/unpacker.h"
#include "binlog/status_variables.h"

namespace rowtap {

QueryEvent parse_query(const Event& event, const Format& format, Buffer& scratch) {
  ByteReader reader(event.body);
  ByteReader post_header(reader.take(format.post_header_size(event.type)));
  QueryEvent query{.thread_id = post_header.u32()};
  post_header.skip(4);  // How long it ran.
  const std::size_t database_size = post_header.u8();
  query.error_code = post_header.u16();
  query.status_variables = reader.take(post_header.u16());
  query.database = reader.text(database_size);
  reader.skip(1);
  query.sql =
      as_text(event.type == EventType::kQueryCompressed ? unpack_mariadb_tail(reader.rest(), scratch) : reader.rest());
  return query;
}

QuerySettings parse_query_settings(Bytes status_variables, ServerVersion server) {
  constexpr std::uint32_t kMariaDbExplicitDefaults = 1U << 24;
  using enum status_variable::Code;
  QuerySettings settings;
  ByteReader reader(status_variables);
  while (!reader.at_end()) {
    const std::uint8_t code = reader.u8();
    settings.has_ddl_xid = settings.has_ddl_xid || code == kDdlXid;
    if (code == kFlags) {
      const bool explicit_defaults = (reader.u32() & kMariaDbExplicitDefaults) != 0;
      if (server.is_mariadb_from(101001)) settings.explicit_defaults_for_timestamp = explicit_defaults;
    } else if (code == kSqlMode) {
      settings.sql_mode = reader.u64();
    } else if (code == kCharsets) {
      settings.client_collation = reader.u16();
      settings.connection_collation = reader.u16();
      settings.server_collation = reader.u16();
    } else if (code == kExplicitDefaults) {
      settings.explicit_defaults_for_timestamp = reader.u8() != 0;
    } else if (!status_variable::skip(code, reader)) {
      break;
    }
  }
  return settings;
}

std::string_view parse_rows_query(const Event& event) {
  ByteReader reader(event.body);
  // MySQL's length byte overflows; the event's size is what counts.
  if (event.type == EventType::kRowsQuery) reader.skip(1);
  return as_text(reader.rest());
}

// One byte with the high bit set and the length's width in its low three, the big-endian length, then zlib.
[[gnu::noinline]] Bytes unpack_mariadb_tail(Bytes packed, Buffer& scratch) {
  ByteReader reader(packed);
  const unsigned header = reader.u8();
  if ((header & 0xf0) != 0x80) fail(ErrorKind::kCorrupt, "the compressed event names an unknown algorithm");
  const std::uint64_t size = reader.uint_be(header & 7);
  if (size > kMaxEventBytes) fail(ErrorKind::kCorrupt, "the compressed event claims to hold {} bytes", size);
  scratch.clear();
  append_unpacked(scratch, Packing::kZlib, reader.rest(), size);
  return scratch.bytes();
}

}  // namespace rowtap

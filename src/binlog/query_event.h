#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/buffer.h"
#include "binlog/event.h"

namespace rowtap {

struct QueryEvent {
  std::uint32_t thread_id = 0;
  // Not zero if the statement failed after it had changed something.
  std::uint16_t error_code = 0;
  Bytes status_variables;
  std::string_view database;
  // In the client's character set.
  std::string_view sql;
};

// Reads any event of EventRole::kQuery. A compressed statement is unpacked into `scratch`.
QueryEvent parse_query(const Event& event, const Format& format, Buffer& scratch);

// The session's settings, as far as they decide what a statement means.
struct QuerySettings {
  std::uint64_t sql_mode = 0;
  // Collation numbers; zero if not logged.
  std::uint16_t client_collation = 0;
  std::uint16_t connection_collation = 0;
  std::uint16_t server_collation = 0;
  std::optional<bool> explicit_defaults_for_timestamp;
  // MySQL 8 commits DDL under an XID, if the statement changed its data dictionary.
  bool has_ddl_xid = false;
};

QuerySettings parse_query_settings(Bytes status_variables, ServerVersion server);

// The statement of MySQL's rows-query event or of MariaDB's annotation.
std::string_view parse_rows_query(const Event& event);

// Unpacks the tail of one of MariaDB's compressed events into `scratch`.
Bytes unpack_mariadb_tail(Bytes packed, Buffer& scratch);

}  // namespace rowtap

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "base/buffer.h"
#include "binlog/query_event.h"

namespace rowtap::mysqlbinlog {

// BEGIN, COMMIT, savepoints and XA, which belong to no database.
bool controls_transaction(std::string_view sql) noexcept;
bool opens_transaction(std::string_view sql) noexcept;
bool closes_transaction(std::string_view sql) noexcept;

// What a query event logs of its session.
struct LoggedSession {
  std::optional<std::uint32_t> flags;
  std::optional<std::uint64_t> sql_mode;
  std::array<std::uint16_t, 2> auto_increment{1, 1};
  // Of the client, the connection and the server.
  std::optional<std::array<std::uint16_t, 3>> collations;
  std::string time_zone;
  std::uint16_t time_locale = 0;
  std::uint16_t database_collation = 0;
  std::uint16_t utf8mb4_collation = 0;
  std::uint32_t microsecond = 0;
  std::optional<std::uint64_t> ddl_xid;
  std::optional<std::uint8_t> explicit_defaults;
  std::optional<std::uint8_t> require_primary_key;
  std::optional<std::uint8_t> table_encryption;

  // Throws ErrorKind::kCorrupt.
  static LoggedSession parse(Bytes status_variables);
};

// Writes the USE and SET statements that give the session which runs the script the settings of a logged one.
class SessionText {
 public:
  // `hides_thread`: every statement gets the same thread id.
  explicit SessionText(bool hides_thread) noexcept : hides_thread_(hides_thread) {}

  // Writes what differs from the last call.
  void put_changes(Buffer& out, const Event& event, const QueryEvent& query, const LoggedSession& session,
                   ServerVersion server);

 private:
  void put_database(Buffer& out, const Event& event, const QueryEvent& query);
  void put_flags(Buffer& out, std::uint32_t flags, ServerVersion server);
  void put_locale(Buffer& out, const LoggedSession& session, ServerVersion server);

  bool hides_thread_;
  std::string database_;
  std::optional<std::uint32_t> thread_id_;
  std::optional<std::uint32_t> flags_;
  std::optional<std::uint64_t> sql_mode_;
  std::optional<std::array<std::uint16_t, 2>> auto_increment_;
  std::optional<std::array<std::uint16_t, 3>> collations_;
  std::string time_zone_;
  std::optional<std::uint16_t> time_locale_;
  std::optional<std::uint16_t> database_collation_;
  std::uint16_t utf8mb4_collation_ = 0;
};

}  // namespace rowtap::mysqlbinlog

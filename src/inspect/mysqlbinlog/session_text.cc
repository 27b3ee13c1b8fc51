#include "inspect/mysqlbinlog/session_text.h"

#include <strings.h>

#include <algorithm>

#include "base/words.h"
#include "binlog/status_variables.h"
#include "charset/charset.h"
#include "inspect/mysqlbinlog/text.h"

namespace rowtap::mysqlbinlog {
namespace {

bool starts_with_words(std::string_view sql, std::string_view words) noexcept {
  return sql.size() >= words.size() && ::strncasecmp(sql.data(), words.data(), words.size()) == 0;
}

// Also stores the new value.
template <typename Stored, typename Value>
bool changes(Stored& stored, const Value& value) {
  if (stored == value) return false;
  stored = value;
  return true;
}

struct SessionFlag {
  std::string_view variable;
  unsigned bit;
  bool means_off;
  // The first MariaDB that logs it, or zero if all servers do.
  std::uint32_t mariadb_version = 0;
};

constexpr auto kSessionFlags = std::to_array<SessionFlag>({
    {"foreign_key_checks", 26, true},
    {"sql_auto_is_null", 14, false},
    {"unique_checks", 27, true},
    {"autocommit", 19, true},
    {"check_constraint_checks", 15, true, 100201},
    {"sql_if_exists", 28, false, 100502},
    {"explicit_defaults_for_timestamp", 24, false, 101001},
    {"system_versioning_insert_history", 30, false, 101100},
});

}  // namespace

bool controls_transaction(std::string_view sql) noexcept {
  constexpr auto kOpenings = std::to_array<std::string_view>(
      {"SAVEPOINT", "ROLLBACK", "XA START", "XA END", "XA PREPARE", "XA COMMIT", "XA ROLLBACK"});
  return sql == "BEGIN" || sql == "COMMIT" ||
         std::ranges::any_of(kOpenings, [sql](std::string_view words) { return starts_with_words(sql, words); });
}

bool opens_transaction(std::string_view sql) noexcept { return sql == "BEGIN" || sql.starts_with("XA START"); }

bool closes_transaction(std::string_view sql) noexcept {
  return sql == "COMMIT" || sql.starts_with("XA ROLLBACK") ||
         (starts_with_words(sql, "ROLLBACK") && !starts_with_words(sql, "ROLLBACK TO "));
}

LoggedSession LoggedSession::parse(Bytes status_variables) {
  using enum status_variable::Code;
  LoggedSession session;
  for (ByteReader reader(status_variables); !reader.at_end();) {
    switch (const std::uint8_t code = reader.u8()) {
      case kFlags:
        session.flags = reader.u32();
        break;
      case kSqlMode:
        session.sql_mode = reader.u64();
        break;
      case kAutoIncrement:
        session.auto_increment = {reader.u16(), reader.u16()};
        break;
      case kCharsets:
        session.collations = {reader.u16(), reader.u16(), reader.u16()};
        break;
      case kTimeZone:
        session.time_zone = reader.text(reader.u8());
        break;
      case kTimeLocale:
        session.time_locale = reader.u16();
        break;
      case kDatabaseCollation:
        session.database_collation = reader.u16();
        break;
      case kMicroseconds:
      case kMariaDbMicroseconds:
        session.microsecond = static_cast<std::uint32_t>(reader.uint_le(3));
        break;
      case kExplicitDefaults:
        session.explicit_defaults = reader.u8();
        break;
      case kDdlXid:
        session.ddl_xid = reader.u64();
        break;
      case kUtf8mb4Collation:
        session.utf8mb4_collation = reader.u16();
        break;
      case kRequirePrimaryKey:
        session.require_primary_key = reader.u8();
        break;
      case kTableEncryption:
        session.table_encryption = reader.u8();
        break;
      default:
        if (!status_variable::skip(code, reader)) return session;
    }
  }
  return session;
}

void SessionText::put_changes(Buffer& out, const Event& event, const QueryEvent& query, const LoggedSession& session,
                              ServerVersion server) {
  constexpr std::uint64_t kModesGoneFromMySql8 = 0x1003ff00;
  constexpr std::uint32_t kHiddenThread = 999'999'999;
  put_database(out, event, query);
  put(out, "SET TIMESTAMP=", event.timestamp);
  if (session.microsecond != 0) out.append(fmt::format(".{:06}", session.microsecond));
  out.append(kEnd);
  if ((!thread_id_ || event.has(Event::kThreadSpecific)) && changes(thread_id_, query.thread_id)) {
    put(out, "SET @@session.pseudo_thread_id=", hides_thread_ ? kHiddenThread : query.thread_id, kEnd);
  }
  if (session.flags && session.flags != flags_) put_flags(out, *session.flags, server);
  if (session.sql_mode && changes(sql_mode_, session.sql_mode)) {
    const bool needs_mask = (*sql_mode_ & kModesGoneFromMySql8) != 0 && !server.is_mariadb();
    put(out, "SET @@session.sql_mode=", *sql_mode_, needs_mask ? "/*!80005 &~0x1003ff00*/" : "", kEnd);
  }
  if (changes(auto_increment_, session.auto_increment)) {
    put(out, "SET @@session.auto_increment_increment=", session.auto_increment[0],
        ", @@session.auto_increment_offset=", session.auto_increment[1], kEnd);
  }
  put_locale(out, session, server);
  if (session.explicit_defaults) {
    put(out, "SET @@session.explicit_defaults_for_timestamp=", *session.explicit_defaults != 0 ? 1 : 0, kEnd);
  }
  if (changes(utf8mb4_collation_, session.utf8mb4_collation) && utf8mb4_collation_ != 0) {
    put(out, "/*!80011 SET @@session.default_collation_for_utf8mb4=", utf8mb4_collation_, "*/", kEnd);
  }
  if (session.require_primary_key) {
    put(out, "/*!80013 SET @@session.sql_require_primary_key=", *session.require_primary_key, "*/", kEnd);
  }
  if (session.table_encryption) {
    put(out, "/*!80016 SET @@session.default_table_encryption=", *session.table_encryption, "*/", kEnd);
  }
}

void SessionText::put_database(Buffer& out, const Event& event, const QueryEvent& query) {
  // On CREATE and DROP DATABASE, whose database is no default one.
  constexpr std::uint16_t kWithoutUse = 0x08;
  if (event.has(kWithoutUse)) {
    if (!controls_transaction(query.sql)) database_.clear();
  } else if (changes(database_, query.database) && !database_.empty()) {
    put(out, "use ", quoted_name(database_), kEnd);
  }
}

void SessionText::put_flags(Buffer& out, std::uint32_t flags, ServerVersion server) {
  const std::uint32_t changed = flags_ ? *flags_ ^ flags : ~std::uint32_t{0};
  flags_ = flags;
  std::string_view separator = "SET ";
  for (const SessionFlag& flag : kSessionFlags) {
    const bool is_logged = flag.mariadb_version == 0 || server.is_mariadb_from(flag.mariadb_version);
    if (!is_logged || (changed >> flag.bit & 1) == 0) continue;
    put(out, std::exchange(separator, ", "), "@@session.", flag.variable, '=',
        ((flags >> flag.bit & 1) != 0) != flag.means_off ? 1 : 0);
  }
  if (separator == ", ") out.append(kEnd);
}

void SessionText::put_locale(Buffer& out, const LoggedSession& session, ServerVersion server) {
  if (session.collations && changes(collations_, session.collations)) {
    const auto [client, connection, of_server] = *collations_;
    const Charset* charset = Charset::of_collation(client, server.flavor);
    if (charset != nullptr) put(out, "/*!\\C ", charset->name(), " */", kEnd);
    // MariaDB takes no number for a set unless it is that of the set's default collation.
    const std::string set =
        server.is_mariadb() && charset != nullptr ? std::string(charset->name()) : std::to_string(client);
    put(out, "SET @@session.character_set_client=", set, ",@@session.collation_connection=", connection,
        ",@@session.collation_server=", of_server, kEnd);
  }
  if (!session.time_zone.empty() && changes(time_zone_, session.time_zone)) {
    put(out, "SET @@session.time_zone='", time_zone_, '\'', kEnd);
  }
  if (changes(time_locale_, session.time_locale)) put(out, "SET @@session.lc_time_names=", session.time_locale, kEnd);
  if (changes(database_collation_, session.database_collation)) {
    put(out, "SET @@session.collation_database=",
        session.database_collation != 0 ? std::to_string(session.database_collation) : "DEFAULT", kEnd);
  }
}

}  // namespace rowtap::mysqlbinlog

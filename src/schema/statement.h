#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/server_version.h"
#include "schema/table_definition.h"

namespace rowtap {

class Charset;

// The settings under which the server ran a statement.
struct StatementContext {
  ServerVersion server;
  std::string default_database;  // UTF-8
  std::uint64_t sql_mode = 0;
  const Charset* client_charset = nullptr;  // Null: UTF-8.
  const Charset* connection_charset = nullptr;
  const Charset* server_charset = nullptr;  // Null: not known.
  std::optional<bool> explicit_defaults_for_timestamp;
  // Not known for files that are read without a server.
  std::optional<bool> lower_case_table_names;
  // Temporary tables belong to a thread. The server marks statements that use one as thread-specific.
  std::uint32_t thread_id = 0;
  bool thread_specific = false;
  // Logged after a BEGIN. A CREATE TABLE there is the server's own wording of CREATE TABLE … SELECT, in UTF-8.
  bool in_transaction = false;
  // Known to have run first on the server that wrote the log. MariaDB then logs no idle CREATE TABLE IF NOT EXISTS.
  bool originated_here = false;
  // Known to have changed something, so that IF NOT EXISTS found nothing.
  bool took_effect = false;
  // A dump says what exists, so its CREATE … IF NOT EXISTS counts, but not that nothing else does.
  bool from_dump = false;
};

enum class StatementKind : std::uint8_t {
  kBegin,
  kCommit,
  kRollback,
  kSavepoint,
  kRollbackToSavepoint,
  kXaStart,
  kXaEnd,
  kXaCommit,
  kXaRollback,
  kDdl,       // On a database, table, index, view, sequence, trigger, routine or event.
  kTruncate,  // TRUNCATE TABLE
  kDml,       // Changes rows, or may: all that is not recognised as something else.
  kSilent,    // Never shown: accounts and other holders of secrets, temporary tables, maintenance.
};

// What a `ddl` or `truncate` event is about.
struct Subject {
  ObjectName name;
  std::optional<ObjectName> renamed_to;
  // The table or database is dropped or replaced, if there was one.
  bool dropped = false;
};

struct SchemaEdit;

// One logged statement, parsed.
struct Statement {
  StatementKind kind = StatementKind::kDml;
  // The text in UTF-8.
  std::string sql;
  // The savepoint's name in UTF-8; for XA, xa_key() of the id.
  std::string label;
  // XA COMMIT … ONE PHASE
  bool one_phase = false;
  // CREATE TABLE … SELECT logged as a statement: its rows are not in the log, and the table becomes unknown.
  bool fills_table = false;
  // One for each table or database named as a target; never empty for kDdl and kTruncate.
  std::vector<Subject> subjects;

  // Tables and databases whose earlier definition Catalog::apply would use.
  std::vector<ObjectName> reads;
  // Tables and databases whose definition afterwards may differ from the one before, given that they existed before.
  // So CREATE … IF NOT EXISTS touches nothing.
  std::vector<ObjectName> touches;
  // DROP DATABASE and CREATE OR REPLACE DATABASE touch every table in these too.
  std::vector<std::string> emptied_databases;

  // The thread whose temporary tables would hide the subjects, if the statement may be about one.
  std::optional<std::uint32_t> temporary_scope;

  // Null if the statement shapes nothing. A silent statement may have one too.
  std::shared_ptr<const SchemaEdit> edit;
};

// Never throws for bad SQL: DDL that is not understood yields an edit that makes its own tables unknown.
Statement parse_statement(std::string_view sql, const StatementContext& context);

// An XA id as the servers log it: X'6774',X'6272',1
std::string xa_key(std::string_view gtrid, std::string_view bqual, std::int64_t format_id);

}  // namespace rowtap

#include "format/sql/replay_writer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/fail.h"
#include "base/utf8.h"
#include "base/words.h"
#include "format/sql/session.h"
#include "format/sql/text.h"
#include "format/transaction_line.h"
#include "schema/lexer.h"

namespace rowtap::sql {
namespace {

// The rows that triggers and events change are in the log already, and servers can't prepare these.
constexpr std::array<std::string_view, 5> kPrograms{"trigger", "procedure", "function", "event", "package"};

// The words of DDL that tell what it does, in lower case: `alter` and `view`.
struct DdlKind {
  std::string verb;
  std::size_t verb_end = 0;
  std::string object;
};

DdlKind kind_of(std::string_view sql, const StatementContext& context) {
  constexpr std::array<std::string_view, 7> kOthers{"table",    "tables", "index",   "view",
                                                    "database", "schema", "sequence"};
  DdlKind kind;
  Lexer lexer(sql, context);
  for (Token token = lexer.next(); token.kind != Token::Kind::kEnd && token.kind != Token::Kind::kUnclosed;
       token = lexer.next()) {
    if (token.kind != Token::Kind::kWord) continue;
    const std::string word = option_spelling(token.text);
    if (kind.verb.empty()) kind = {word, token.end, {}};
    if (std::ranges::count(kPrograms, word) + std::ranges::count(kOthers, word) > 0) {
      kind.object = word;
      break;
    }
  }
  return kind;
}

// The statement in a form that servers can prepare, and that leaves no transaction open.
std::string preparable(std::string_view sql, const DdlKind& kind) {
  if (kind.verb == "alter" && kind.object == "view") {
    const std::size_t verb_start = kind.verb_end - kind.verb.size();
    return fmt::format("{}CREATE OR REPLACE{}", sql.substr(0, verb_start), sql.substr(kind.verb_end));
  }
  // MySQL logs it behind the definition that CREATE TABLE … SELECT made.
  constexpr std::string_view kOpening = " START TRANSACTION";
  if (kind.verb == "create" && kind.object == "table" && sql.ends_with(kOpening)) sql.remove_suffix(kOpening.size());
  return std::string(sql);
}

}  // namespace

void ReplayWriter::append(const Change& change) {
  if (change.operation == Operation::kStatement) {
    fail(ErrorKind::kUnsupported,
         "{}:{}: a change is logged as a statement, which may give other rows when it runs again; replay it with "
         "rowtap mysqlbinlog, or leave it out with --op",
         change.transaction->file, change.event_offset);
  }
  if (transaction_serial_ == 0) {
    out_.append(kEnterSession);
    out_.append(kSetStrictMode);
  }
  if (std::exchange(transaction_serial_, change.transaction->serial) != change.transaction->serial) {
    append_comment(out_, transaction_line(*change.transaction));
    context_ = read_context_();
    last_ddl_.clear();
  }
  if (change.table == nullptr) {
    append_ddl(change);
  } else {
    if (!std::exchange(has_begun_, true)) out_.append("START TRANSACTION;\n");
    if (!change.sql.empty() && change.row_index == 0) append_comment(out_, change.sql);
    rows_.append(out_, change, context_.server, change.before, change.after);
  }
  if (change.last && std::exchange(has_begun_, false)) out_.append("COMMIT;\n");
}

void ReplayWriter::append_ddl(const Change& change) {
  if (change.operation == Operation::kTruncate) return append_on_table("TRUNCATE TABLE", change);
  const DdlKind kind = kind_of(change.sql, context_);
  // One by one, so that a table which is not selected stays.
  if (kind.verb == "drop" && kind.object.starts_with("table")) return append_on_table("DROP TABLE IF EXISTS", change);
  if (std::exchange(last_ddl_, change.sql) == change.sql) return;

  const bool is_program = std::ranges::count(kPrograms, kind.object) > 0;
  if (is_program || !is_plain(change.sql)) {
    for (const std::string_view line : split_at('\n', change.sql)) append_comment(out_, line);
  }
  if (is_program) {
    if (warnings_->is_new("programs in SQL")) {
      warnings_->warn("triggers, routines and events are printed as comments; create them on the copy afterwards");
    }
    return;
  }
  const bool alters_database = kind.verb == "alter" && (kind.object == "database" || kind.object == "schema");
  // For DDL on a database, servers log that database as the session's.
  if (!change.table_name.empty() || alters_database) append_use(change);
  // The time fills a new column whose default is the present. The server has let this pass, with or without checks.
  out_.append(fmt::format("SET sql_mode = {}, timestamp = {};\n", context_.sql_mode, change.event_seconds));
  out_.append(kSkipForeignKeys);
  if (alters_database && is_plain(change.sql) && is_ascii(change.sql) && change.sql.find(';') == std::string::npos) {
    out_.append(fmt::format("{}\n;\n", change.sql));  // MySQL can't prepare it, and it may end in a comment.
  } else {
    append_prepared(out_, preparable(change.sql, kind));
  }
  out_.append(kResumeForeignKeys);
  out_.append("SET timestamp = DEFAULT;\n");
  out_.append(kSetStrictMode);
}

void ReplayWriter::append_on_table(std::string_view words, const Change& change) {
  const std::string statement =
      fmt::format("{} {}.{}", words, identifier(change.database), identifier(change.table_name));
  out_.append(kSkipForeignKeys);
  is_plain(statement) ? out_.append(statement + ";\n") : append_prepared(out_, statement);
  out_.append(kResumeForeignKeys);
}

void ReplayWriter::append_use(const Change& change) {
  const std::string_view database = change.default_database;
  if (database.empty()) return;
  // Clients read USE themselves, and it can't be prepared.
  if (!is_plain(database) || database.find_first_of("`\"';") != std::string_view::npos) {
    fail(ErrorKind::kUnsupported,
         "{}:{}: DDL ran in a database whose name can't be written safely; leave it out with --op "
         "insert,update,delete,truncate",
         change.transaction->file, change.event_offset);
  }
  out_.append("USE " + identifier(database) + ";\n");
}

void ReplayWriter::finish() {
  if (transaction_serial_ != 0) out_.append(kLeaveSession);
}

}  // namespace rowtap::sql

#include "format/sql/replay_writer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/fail.h"
#include "base/words.h"
#include "format/sql/session.h"
#include "format/sql/text.h"
#include "format/transaction_line.h"
#include "schema/lexer.h"

namespace rowtap::sql {
namespace {

// Servers can't prepare these; and the rows that triggers and events change are in the log already.
bool defines_program(std::string_view sql, const StatementContext& context) {
  constexpr std::array<std::string_view, 5> kPrograms{"trigger", "procedure", "function", "event", "package"};
  constexpr std::array<std::string_view, 7> kOthers{"table",    "tables", "index",   "view",
                                                    "database", "schema", "sequence"};
  Lexer lexer(sql, context);
  for (Token token = lexer.next(); token.kind != Token::Kind::kEnd && token.kind != Token::Kind::kUnclosed;
       token = lexer.next()) {
    if (token.kind != Token::Kind::kWord) continue;
    const std::string word = option_spelling(token.text);
    if (std::ranges::count(kPrograms, word) > 0) return true;
    if (std::ranges::count(kOthers, word) > 0) return false;
  }
  return false;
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
    if (last_ddl_ != change.sql) append_ddl(change);
    last_ddl_ = change.sql;
  } else {
    if (!std::exchange(has_begun_, true)) out_.append("START TRANSACTION;\n");
    if (!change.sql.empty() && change.row_index == 0) append_comment(out_, change.sql);
    rows_.append(out_, change, context_.server, change.before, change.after);
  }
  if (change.last && std::exchange(has_begun_, false)) out_.append("COMMIT;\n");
}

void ReplayWriter::append_ddl(const Change& change) {
  if (change.operation == Operation::kTruncate) {
    const std::string statement = "TRUNCATE TABLE " + identifier(change.database) + '.' + identifier(change.table_name);
    return is_plain(statement) ? out_.append(statement + ";\n") : append_prepared(out_, statement);
  }
  const bool is_program = defines_program(change.sql, context_);
  if (is_program || !is_plain(change.sql)) {
    for (const std::string_view line : split_at('\n', change.sql)) append_comment(out_, line);
  }
  if (is_program) {
    if (warnings_->is_new("programs in SQL")) {
      warnings_->warn("triggers, routines and events are printed as comments; create them on the copy afterwards");
    }
    return;
  }
  // For DDL on a database, servers log that database as the session's.
  if (const std::string_view database = change.default_database; !database.empty() && !change.table_name.empty()) {
    // Clients read USE themselves, and it can't be prepared.
    if (!is_plain(database) || database.find_first_of("`\"';") != std::string_view::npos) {
      fail(ErrorKind::kUnsupported,
           "{}:{}: DDL ran in a database whose name can't be written safely; leave it out with --op "
           "insert,update,delete,truncate",
           change.transaction->file, change.event_offset);
    }
    out_.append("USE " + identifier(database) + ";\n");
  }
  out_.append(fmt::format("SET sql_mode = {};\n", context_.sql_mode));
  append_prepared(out_, change.sql);
  out_.append(kSetStrictMode);
}

void ReplayWriter::finish() {
  if (transaction_serial_ != 0) out_.append(kLeaveSession);
}

}  // namespace rowtap::sql

// The part of Assembler that turns DDL, and DML that is logged as a statement, into changes.

#include "base/fail.h"
#include "base/words.h"
#include "capture/assembler.h"
#include "capture/statement_records.h"

namespace rowtap {
namespace {

// A restart empties MEMORY tables. Older servers log that as this statement, newer ones as a TRUNCATE.
bool is_emptying_of_memory_table(std::string_view sql, const ObjectName& table, ServerVersion server) {
  return !server.is_mysql_from(80000) && !server.is_mariadb_from(100600) &&
         sql == "DELETE FROM " + quoted_name(table.database) + '.' + quoted_name(table.table);
}

// Such a statement may hold a password hash.
bool may_change_accounts(std::string_view sql, const std::optional<ObjectName>& target,
                         const StatementContext& context) {
  if (target) return target->database == "mysql";
  return context.default_database == "mysql" || sql.find("mysql.") != std::string_view::npos ||
         sql.find("`mysql`") != std::string_view::npos;
}

}  // namespace

void Assembler::take_ddl(const Statement& statement, bool failed, const StatementContext& context,
                         const LogCursor& cursor) {
  const bool is_silent =
      statement.kind == StatementKind::kSilent || schemas_->catalog().is_about_temporary_table(statement);
  schemas_->apply(statement, failed, wanted_);
  if (!wanted_ || is_silent) return;
  if (statement.kind == StatementKind::kTruncate && context.thread_specific) warn_of_temporary_table(statement, cursor);

  const Operation operation = statement.kind == StatementKind::kTruncate ? Operation::kTruncate : Operation::kDdl;
  const bool follows_ddl_alone = current_.records.size() == ddl_bytes_;
  for (const Subject& subject : statement.subjects) {
    if (is_delivered(subject, schemas_->options().filter)) {
      add_statement(operation, subject, statement.sql, cursor);
    } else {
      current_.records.append({.kind = Record::Kind::kSkipped, .count = 1});
    }
  }
  // MariaDB logs the DROP of a CREATE OR REPLACE … SELECT that failed, and then ROLLBACK.
  if (follows_ddl_alone) ddl_bytes_ = current_.records.size();
  if (statement.fills_table) take_dml(statement.sql, statement.subjects.front().name, context, cursor);
}

// Row logging leaves temporary tables out, so the mark mostly comes from a procedure that also uses one.
void Assembler::warn_of_temporary_table(const Statement& truncate, const LogCursor& cursor) const {
  const ObjectName& name = truncate.subjects.front().name;
  if (schemas_->catalog().database(name.database).complete ||
      !schemas_->options().filter.wants_table(name.database, name.table) ||
      !warnings_->is_new("truncate of " + name.database + '.' + name.table)) {
    return;
  }
  warnings_->warn(fmt::format(
      "{}:{}: this TRUNCATE of {}.{} comes from a session that uses temporary tables; unless that session has "
      "binlog_format=ROW, it may be of a temporary table of that name",
      cursor.position().file, cursor.event_offset(), name.database, name.table));
}

void Assembler::take_dml(const std::string& sql, const std::optional<ObjectName>& target,
                         const StatementContext& context, const LogCursor& cursor) {
  const auto definition = target ? schemas_->catalog().find(*target) : nullptr;
  const bool is_view = definition && definition->kind == TableDefinition::Kind::kView;
  // Where a view's rows are is not known.
  const std::optional<ObjectName> table = is_view ? std::nullopt : target;
  const LoggedDml dml{.table = table.value_or(ObjectName{}),
                      .file = cursor.position().file,
                      .offset = cursor.event_offset(),
                      .is_secret = may_change_accounts(sql, target, context)};
  const TableFilter& filter = schemas_->options().filter;
  if (table && is_emptying_of_memory_table(sql, *table, context.server) &&
      filter.wants_table(table->database, table->table)) {
    return add_statement(Operation::kTruncate, {.name = *table}, sql, cursor);
  }
  const ObjectName database{.database = context.default_database};
  if (options_.defers_refusals) {
    return add_statement(Operation::kStatement, {database, table}, dml.is_secret ? "" : sql, cursor);
  }
  if (is_delivered(dml, filter, options_.emit_statements, *warnings_)) {
    return add_statement(Operation::kStatement, {.name = database}, sql, cursor);
  }
  current_.records.append({.kind = Record::Kind::kSkipped, .count = 1});
}

void Assembler::add_statement(Operation operation, const Subject& subject, std::string_view sql,
                              const LogCursor& cursor) {
  add_origin(0, default_database_);
  Record record = record_at(cursor, Record::Kind::kStatement);
  record.operation = operation;
  record.flag = subject.dropped;
  append_statement(current_.records, record, subject, sql);
  current_.has_changes = true;
}

}  // namespace rowtap

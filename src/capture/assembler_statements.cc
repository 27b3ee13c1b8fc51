// The part of Assembler that turns DDL, and DML that is logged as a statement, into changes.

#include <array>

#include "base/fail.h"
#include "base/words.h"
#include "capture/assembler.h"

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

  const TableFilter& filter = schemas_->options().filter;
  const auto is_wanted = [&](const ObjectName& name) {
    return name.table.empty() ? filter.wants_database(name.database) : filter.wants_table(name.database, name.table);
  };
  const Operation operation = statement.kind == StatementKind::kTruncate ? Operation::kTruncate : Operation::kDdl;
  const bool follows_ddl_alone = current_.records.size() == ddl_bytes_;
  for (const Subject& subject : statement.subjects) {
    if (is_wanted(subject.name) || (subject.renamed_to && is_wanted(*subject.renamed_to))) {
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
  const auto warn_once = [&](std::string topic, std::string_view message) {
    if (!warnings_->is_new(std::move(topic))) return;
    warnings_->warn(fmt::format("{}:{}: {}", cursor.position().file, cursor.event_offset(), message));
  };
  // Heartbeat and checksum tools, and managed services, write their own tables by statement.
  const auto definition = target ? schemas_->catalog().find(*target) : nullptr;
  const bool is_view = definition && definition->kind == TableDefinition::Kind::kView;
  if (target && !is_view && !schemas_->options().filter.wants_table(target->database, target->table)) {
    const std::string name = target->database + '.' + target->table;
    if (!is_system_database(target->database)) {
      warn_once("statements on " + name, "passing over DML on the unwanted table " + name +
                                             " that is logged as statements; what they change elsewhere, through "
                                             "triggers, functions or views, is missed");
    }
    return current_.records.append({.kind = Record::Kind::kSkipped, .count = 1});
  }
  if (target && is_emptying_of_memory_table(sql, *target, context.server)) {
    return add_statement(Operation::kTruncate, {.name = *target}, sql, cursor);
  }
  constexpr std::string_view kProblem =
      "DML is logged as a statement, so its rows are unknown; set binlog_format=ROW on the server and in all sessions";
  if (!options_.emit_statements) {
    fail(ErrorKind::kUnsupported, "{}, and get past what is logged with --statements emit", kProblem);
  }
  warn_once("statements", fmt::format("{}; printing such statements as they are", kProblem));
  if (may_change_accounts(sql, target, context))
    return current_.records.append({.kind = Record::Kind::kSkipped, .count = 1});
  add_statement(Operation::kStatement, {.name = {.database = context.default_database}}, sql, cursor);
}

void Assembler::add_statement(Operation operation, const Subject& subject, std::string_view sql,
                              const LogCursor& cursor) {
  const ObjectName renamed_to = subject.renamed_to.value_or(ObjectName{});
  Buffer names;
  for (const std::string* name :
       {&subject.name.database, &subject.name.table, &renamed_to.database, &renamed_to.table}) {
    const std::array size{static_cast<std::uint32_t>(name->size())};
    names.append(std::as_bytes(std::span(size)));
    names.append(*name);
  }
  Record record = record_at(cursor, Record::Kind::kStatement);
  record.operation = operation;
  record.drops = subject.dropped;
  current_.records.append(record, {names.bytes(), as_bytes(sql)});
  current_.has_changes = true;
}

}  // namespace rowtap

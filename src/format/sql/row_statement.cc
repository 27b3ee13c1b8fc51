#include "format/sql/row_statement.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "change/row_images.h"
#include "format/sql/session.h"
#include "format/sql/text.h"

namespace rowtap::sql {
namespace {

// Writes its text before every item but the first.
class Separator {
 public:
  Separator(Buffer& out, std::string_view text) noexcept : out_(out), text_(text) {}
  void operator()() {
    if (std::exchange(is_due_, true)) out_.append(text_);
  }

 private:
  Buffer& out_;
  std::string_view text_;
  bool is_due_ = false;
};

bool is_written(const ColumnLiterals& column, const Value& value) noexcept {
  return !column.column().generated && !value.is_absent();
}

}  // namespace

RowStatements::TableText::TableText(const Table& table, ServerVersion server)
    : name(identifier(table.database) + '.' + identifier(table.name)),
      has_plain_names(is_plain(name)),
      definitions(table.columns),
      key(table.primary_key) {
  for (const Column& column : definitions) {
    columns.emplace_back(column, server);
    has_plain_names = has_plain_names && is_plain(column.name);
  }
  // The end of a system-versioned row is part of its key, and differs between servers. MySQL has no such rows, but
  // allows a generated column in a key, which without it would match other rows too.
  if (!server.is_mariadb()) return;
  std::erase_if(key, [this](std::size_t i) {
    return definitions[i].generated && definitions[i].type == ColumnType::kTimestamp && definitions[i].scale == 6;
  });
}

bool RowStatements::append(Buffer& out, const Change& change, ServerVersion server, Row from, Row to,
                           const Guard& guard) {
  const TableText& table = tables_.of(*change.table, server);
  statement_.clear();
  stores_invalid_enum_ = false;
  try {
    if (!change.table->schema_known) {
      fail(ErrorKind::kSchema, "its columns are unknown, and SQL needs their names; pass --schema or --source");
    }
    if (from.empty()) {
      write_insert(table, to, guard);
    } else {
      statement_.append(to.empty() ? "DELETE FROM " : "UPDATE ");
      statement_.append(table.name);
      if (!to.empty() && !write_assignments(table, from, to)) return false;
      write_where(table, from, guard);
    }
  } catch (const Error& error) {
    fail(error.kind(), "{}:{}: a row of {}.{}: {}; or leave it out with --exclude or --where", change.transaction->file,
         change.event_offset, change.database, change.table_name, error.what());
  }

  if (stores_invalid_enum_) out.append(kSetLaxMode);
  if (change.skips_foreign_keys) out.append(kSkipForeignKeys);
  if (table.has_plain_names) {
    out.append(statement_.text());
    out.append(";\n");
  } else {
    append_prepared(out, statement_.text());
  }
  out.append(guard.sequel);
  if (change.skips_foreign_keys) out.append(kResumeForeignKeys);
  if (stores_invalid_enum_) out.append(kSetStrictMode);
  return true;
}

void RowStatements::write_value(const ColumnLiterals& column, const Value& value) {
  stores_invalid_enum_ = stores_invalid_enum_ || (value.kind() == Value::Kind::kEnum && value.as_unsigned() == 0);
  column.append_value(statement_, value);
}

void RowStatements::write_insert(const TableText& table, Row to, const Guard& guard) {
  const auto write_list = [&](const auto& write_item) {
    Separator comma(statement_, ", ");
    for (std::size_t i = 0; i < to.size(); ++i) {
      if (!is_written(table.columns[i], to[i])) continue;
      comma();
      write_item(i);
    }
  };
  statement_.append("INSERT INTO ");
  statement_.append(table.name);
  statement_.append(" (");
  write_list([&](std::size_t i) { statement_.append(table.columns[i].name()); });
  statement_.append(guard.condition.empty() ? ") VALUES (" : ") SELECT ");
  write_list([&](std::size_t i) { write_value(table.columns[i], to[i]); });
  statement_.append(guard.condition.empty() ? ")" : " FROM DUAL WHERE ");
  statement_.append(guard.condition);
}

bool RowStatements::is_same(const ColumnLiterals& column, const Value& from, const Value& to) {
  if (is_same_value(from, to)) return true;
  if (column.column().type != ColumnType::kJson || from.kind() != to.kind()) return false;
  // One document has many layouts.
  scratch_.clear();
  column.append_value(scratch_, from);
  const std::size_t middle = scratch_.size();
  column.append_value(scratch_, to);
  return scratch_.text().substr(0, middle) == scratch_.text().substr(middle);
}

bool RowStatements::write_assignments(const TableText& table, Row from, Row to) {
  statement_.append(" SET ");
  Separator comma(statement_, ", ");
  bool differs = false;
  for (std::size_t i = 0; i < to.size(); ++i) {
    const ColumnLiterals& column = table.columns[i];
    if (!is_written(column, to[i])) continue;
    const bool changes = !is_same(column, from[i], to[i]);
    // A time may have ON UPDATE CURRENT_TIMESTAMP, which only an assignment holds back.
    const ColumnType type = column.column().type;
    if (!changes && type != ColumnType::kTimestamp && type != ColumnType::kDateTime) continue;
    differs = differs || changes;
    comma();
    statement_.append(column.name());
    statement_.append(" = ");
    write_value(column, to[i]);
  }
  return differs;
}

void RowStatements::write_where(const TableText& table, Row from, const Guard& guard) {
  const bool has_key =
      !table.key.empty() && std::ranges::none_of(table.key, [&](std::size_t i) { return from[i].is_absent(); });
  statement_.append(" WHERE ");
  Separator conjunction(statement_, " AND ");
  for (std::size_t k = 0; has_key && k < table.key.size(); ++k) {
    conjunction();
    table.columns[table.key[k]].append_lookup(statement_, from[table.key[k]]);
  }
  for (std::size_t i = 0; (!has_key || !guard.condition.empty()) && i < from.size(); ++i) {
    const ColumnLiterals& column = table.columns[i];
    const bool is_looked_up = has_key && std::ranges::find(table.key, i) != table.key.end();
    if (!is_written(column, from[i]) || (is_looked_up && !column.has_loose_lookup(from[i]))) continue;
    conjunction();
    column.append_exact_test(statement_, from[i]);
  }
  if (!guard.condition.empty()) conjunction();
  statement_.append(guard.condition);
  // Of rows that are alike, each has its own change.
  if (!has_key) statement_.append(" LIMIT 1");
}

void RowStatements::append_identity(Buffer& out, const Table& table, ServerVersion server, Row row) {
  const TableText& text = tables_.of(table, server);
  out.append(text.name);
  const auto add = [&](std::size_t i) {
    out.push_back(',');
    if (row[i].kind() == Value::Kind::kBytes) return append_hex(out, row[i].as_text());
    text.columns[i].append_value(out, row[i]);
  };
  for (const std::size_t i : text.key) add(i);
  for (std::size_t i = 0; text.key.empty() && i < row.size(); ++i) {
    if (!text.definitions[i].generated) add(i);
  }
}

}  // namespace rowtap::sql

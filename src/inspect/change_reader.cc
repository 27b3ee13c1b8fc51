#include "inspect/change_reader.h"

#include <utility>

#include "base/fail.h"
#include "binlog/query_event.h"

namespace rowtap {

ChangeReader::ChangeReader(LogReader& log, Options options)
    : log_(&log),
      options_(std::move(options)),
      decoder_(log.warnings(),
               options_.is_for_sql || (options_.selection != nullptr && !options_.selection->takes_all())
                   ? TransactionDecoder::Admit([this](Change& change) { return admit(change); })
                   : nullptr) {
  if (options_.is_for_sql) decoder_.keep_stored_bytes();
}

std::span<const Change> ChangeReader::read(std::chrono::milliseconds wait) {
  constexpr std::size_t kMostCompletedTables = 4096;
  if (decoder_.has_more()) return decoder_.next_batch();
  if (completed_tables_.size() > kMostCompletedTables) completed_tables_.clear();
  Capture& capture = log_->capture();
  for (;;) {
    const LogReader::Step step = log_->next(wait);
    ended_ = step == LogReader::Step::kEnd;
    if (step != LogReader::Step::kTransaction) return {};
    if (options_.selection != nullptr && !options_.selection->takes_transaction(capture.cursor().transaction().gtid)) {
      continue;
    }
    if (options_.skips && options_.skips()) continue;
    try {
      if (const auto changes = decoder_.start(capture.raw(), capture.transaction()); !changes.empty()) return changes;
    } catch (const Error& error) {
      if (!options_.forgives || !options_.forgives(error)) throw;
    }
  }
}

// The DDL of CREATE TABLE … SELECT is not its transaction's last event, but is in the server's own words.
StatementContext ChangeReader::ddl_context() const {
  const LogCursor& cursor = log_->capture().cursor();
  StatementContext context{.server = cursor.format().server};
  if (cursor.role() != EventRole::kQuery) return context;
  Buffer scratch;
  const QueryEvent query = parse_query(cursor.event(), cursor.format(), scratch);
  context.sql_mode = parse_query_settings(query.status_variables, context.server).sql_mode;
  return context;
}

bool ChangeReader::admit(Change& change) {
  if (options_.is_for_sql && change.table != nullptr) change.table = &with_generated_columns(*change.table);
  return options_.selection == nullptr ||
         options_.selection->takes(change, log_->capture().cursor().transaction().gtid);
}

// Full row metadata tells all that JSON needs, so the stream has not asked the server about such a table.
const Table& ChangeReader::with_generated_columns(const Table& table) {
  if (!table.schema_known || !table.columns.front().declared_type.empty()) return table;
  const auto [entry, is_new] = completed_tables_.try_emplace(table.serial, table);
  Table& completed = entry->second;
  if (!is_new) return completed;

  const ObjectName name{table.database, table.name};
  Catalog catalog;
  if (SchemaFallback* server = log_->capture().origin().fallback()) server->supply(name, catalog, true);
  if (const auto definition = catalog.find(name)) {
    for (Column& column : completed.columns) {
      const auto index = definition->column_index(column.name);
      column.generated = index && definition->columns[*index].generated;
    }
  } else if (log_->warnings().is_new("generated columns")) {
    log_->warnings().warn(fmt::format(
        "row metadata does not tell which columns are generated, as for {}.{}; the server will refuse statements "
        "on a table that has some, so then pass --schema or --source",
        table.database, table.name));
  }
  return completed;
}

}  // namespace rowtap

#include "capture/assembler.h"

#include <algorithm>

#include "base/fail.h"
#include "binlog/control_events.h"
#include "binlog/fail_at.h"
#include "capture/logged_statement.h"
#include "capture/planner.h"
#include "capture/statement_records.h"
#include "change/serial.h"
#include "charset/charset.h"
#include "charset/name_case.h"
#include "schema/dml_target.h"

namespace rowtap {
namespace {

constexpr std::string_view kSkipRemedy = "start again with --from behind this transaction";

std::string key_of(const XaId& id) { return xa_key(id.gtrid, id.bqual, id.format_id); }

// Whether the error is about what the log holds, and so would come again with every try.
bool is_refusal(const Error& error, const LogCursor& cursor) {
  if (error.kind() == ErrorKind::kUnsupported) return cursor.role() != EventRole::kPayload || cursor.ends_transaction();
  return cursor.ends_transaction() && (error.kind() == ErrorKind::kSchema || error.kind() == ErrorKind::kPosition);
}

}  // namespace

Record Assembler::record_at(const LogCursor& cursor, Record::Kind kind) noexcept {
  return {.kind = kind, .event_size = cursor.event().size, .event_offset = cursor.event_offset()};
}

bool Assembler::consume(const LogCursor& cursor, bool wanted) {
  if (cursor.role() == EventRole::kControl) return false;
  try {
    if (cursor.starts_transaction()) begin(cursor, wanted);
    if (cursor.role() == EventRole::kPayload) {
      take_payload(cursor);
    } else {
      if (!cursor.in_transaction() && !cursor.ends_transaction()) wanted_ = wanted;
      take(cursor.event(), cursor.role(), cursor);
    }
    return cursor.ends_transaction() && finish(cursor);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kConnection) throw;
    if (!options_.defers_refusals || !is_refusal(error, cursor)) {
      fail_at(cursor.position().file, cursor.event_offset(), error);
    }
    refuse_transaction(error, cursor);
    return cursor.ends_transaction() && finish(cursor);
  }
}

// The rest of the transaction is read as an unwanted one, for its DDL and its outcome.
void Assembler::refuse_transaction(const Error& error, const LogCursor& cursor) {
  current_.records.clear();
  append_refusal(current_.records, record_at(cursor, Record::Kind::kRefusal), error);
  current_.has_changes = true;
  ddl_bytes_ = current_.records.size();
  wanted_ = false;
  is_refused_ = true;
}

void Assembler::begin(const LogCursor& cursor, bool wanted) {
  const TransactionHead& head = cursor.transaction();
  if (!sought_xa_id_) schemas_->undo_changes();  // Of a transaction that never ended.
  current_.records.clear();
  current_.plans.clear();
  current_.file = head.start.file;
  current_.has_changes = false;
  transaction_.serial = next_serial();
  transaction_.thread_id = 0;
  transaction_.xid.reset();
  framing_ = {};
  wanted_ = wanted && !head.beheaded;
  is_refused_ = false;
  outcome_ = Outcome::kCommit;
  mapped_.clear();
  has_rows_query_ = false;
  ddl_bytes_ = 0;
  begin_status_.clear();
  if (!savepoints_.empty()) savepoints_ = {};
  xa_id_.clear();

  if (!wanted || !head.beheaded) return;
  if (!cursor.is_relay_log() && cursor.transaction_count() > 1) {
    fail(ErrorKind::kCorrupt, "this event belongs in a transaction, but none has begun");
  }
  warnings_->warn(fmt::format("{}: the log begins inside a transaction, which is left out; give the file before it too",
                              head.start.to_string()));
}

void Assembler::take_payload(const LogCursor& cursor) {
  if (!wanted_ && !sought_xa_id_ && prepared_.empty()) return;
  payload_.feed(cursor.event().body, cursor.is_first_part());
  while (const std::optional<Event> event = payload_.next()) take(*event, role_of(event->type), cursor);
  if (cursor.ends_transaction()) payload_.finish();
}

void Assembler::take(const Event& event, EventRole role, const LogCursor& cursor) {
  event_seconds_ = event.timestamp;
  switch (role) {
    case EventRole::kTableMap:
      if (wanted_) take_table_map(event, cursor.format());
      return;
    case EventRole::kRows:
      if (wanted_) take_rows(event, cursor);
      return;
    case EventRole::kRowsQuery:
      if (wanted_ && options_.with_sql) take_rows_query(event, cursor);
      return;
    case EventRole::kQuery:
      return take_query(event, cursor);
    case EventRole::kXid:
      transaction_.xid = parse_xid(event);
      return;
    case EventRole::kXaPrepare: {
      const XaPrepareEvent prepare = parse_xa_prepare(event);
      xa_id_ = key_of(prepare.id);
      outcome_ = prepare.one_phase ? Outcome::kCommit : Outcome::kXaPrepare;
      return;
    }
    case EventRole::kGtid:
      if (sought_xa_id_ || options_.defers_refusals) take_gtid(parse_gtid(event));
      return;
    case EventRole::kIncident:
      if (!wanted_) return;
      fail(ErrorKind::kUnsupported,
           "the server logged an incident, so changes may be missing from its binlog ({}); copy the data anew, and {}",
           as_valid_utf8(parse_incident(event)), kSkipRemedy);
    case EventRole::kPayload:
      fail(ErrorKind::kCorrupt, "a compressed transaction holds another");
    case EventRole::kUnknown:
      if (!wanted_ || event.has(Event::kIgnorable)) return;
      fail(ErrorKind::kUnsupported, "an event has the unknown type {} and may hold changes; use a newer rowtap, or {}",
           static_cast<unsigned>(event.type), kSkipRemedy);
    case EventRole::kControl:
    case EventRole::kStatementContext:
      return;
  }
}

void Assembler::take_gtid(const GtidEvent& event) {
  framing_.last_committed = event.last_committed;
  framing_.sequence_number = event.sequence_number;
  if (sought_xa_id_ && event.xa) start_xa(key_of(*event.xa));
}

void Assembler::add_origin(std::uint64_t table_id, std::string_view default_database) {
  current_.records.append({.kind = Record::Kind::kOrigin, .event_size = event_seconds_, .count = table_id},
                          {as_bytes(default_database)});
}

void Assembler::take_table_map(const Event& event, const Format& format) {
  const TableMapEvent map = split_table_map(event, format);
  SchemaTracker::CachedPlan& cached = schemas_->plan_for(map.description, format.server);
  if (std::exchange(cached.last_user, transaction_.serial) != transaction_.serial)
    current_.plans.push_back(cached.plan);
  std::erase_if(mapped_, [&](const auto& entry) { return entry.first == map.table_id; });
  mapped_.emplace_back(map.table_id, cached.plan.get());
}

void Assembler::take_rows(const Event& event, const LogCursor& cursor) {
  const RowsEvent rows = parse_rows(event, cursor.format(), scratch_);
  const auto entry = std::ranges::find(mapped_, rows.table_id, &std::pair<TableId, const RowPlan*>::first);
  if (entry != mapped_.end()) {
    const RowPlan& plan = *entry->second;
    if (!plan.refusal && rows.column_count != plan.cells.size()) {
      fail(ErrorKind::kCorrupt, "rows have {} columns and their table map {}", rows.column_count, plan.cells.size());
    }
    if (plan.wanted) {
      add_origin(static_cast<std::uint64_t>(rows.table_id), {});
      Record record = record_at(cursor, Record::Kind::kRows);
      record.rows_kind = rows.kind;
      record.flag = rows.skips_foreign_keys;
      record.plan = &plan;
      current_.records.append(record, {rows.columns, rows.rows});
      current_.has_changes = true;
    } else {
      current_.records.append(
          {.kind = Record::Kind::kSkipped, .count = count_rows(plan, rows.kind, rows.columns, rows.rows)});
    }
  } else if (!rows.rows.empty()) {  // Old servers end some statements with an empty event for no table.
    fail(ErrorKind::kCorrupt, "rows come without a table map");
  }
  if (!rows.ends_statement) return;
  mapped_.clear();
  if (std::exchange(has_rows_query_, false)) current_.records.append({.kind = Record::Kind::kRowsQuery});
}

void Assembler::take_rows_query(const Event& event, const LogCursor& cursor) {
  const ServerVersion server = cursor.format().server;
  const Charset* charset =
      logged_charset(parse_query_settings(as_bytes(begin_status_), server).client_collation, server);
  const std::string_view logged = parse_rows_query(event);
  const std::string sql = charset != nullptr ? charset->to_utf8(logged) : as_valid_utf8(logged);
  current_.records.append({.kind = Record::Kind::kRowsQuery}, {as_bytes(sql)});
  has_rows_query_ = true;
}

void Assembler::take_query(const Event& event, const LogCursor& cursor) {
  const QueryEvent query = parse_query(event, cursor.format(), scratch_);
  if (transaction_.thread_id == 0) {
    transaction_.thread_id = query.thread_id;
    if (options_.with_sql) begin_status_ = as_text(query.status_variables);
  }
  if (query.sql == "BEGIN") {
    framing_.begin_offset = cursor.event_offset();
    framing_.begin_size = cursor.event().size;
    return;
  }
  if (query.sql != "COMMIT" && !cursor.transaction().uncommitted_alter) take_statement(event, query, cursor);
}

[[gnu::noinline]] void Assembler::take_statement(const Event& event, const QueryEvent& query, const LogCursor& cursor) {
  const StatementContext context = context_of(event, query, cursor, schemas_->options().lower_case_table_names);
  default_database_ = as_valid_utf8(query.database);
  Statement statement = parse_statement(query.sql, context);
  switch (statement.kind) {
    case StatementKind::kSavepoint:
      if (wanted_) savepoints_[general_ci_key(statement.label)] = current_.records.size();
      return;
    case StatementKind::kRollbackToSavepoint: {
      if (!wanted_) return;
      const auto savepoint = savepoints_.find(general_ci_key(statement.label));
      if (savepoint == savepoints_.end() || savepoint->second > current_.records.size()) {
        fail(ErrorKind::kUnsupported, "the transaction rolls back to a savepoint that is not in the log; {}",
             kSkipRemedy);
      }
      return roll_back_to(savepoint->second, cursor);
    }
    case StatementKind::kXaRollback:
      prepared_.erase(statement.label);
      [[fallthrough]];
    case StatementKind::kRollback:
      return roll_back_to(ddl_bytes_, cursor);
    case StatementKind::kXaStart:
      return start_xa(std::move(statement.label));
    case StatementKind::kXaCommit:
      if (!statement.one_phase) outcome_ = Outcome::kXaCommit;
      xa_id_ = std::move(statement.label);
      return;
    case StatementKind::kDml:
      if (wanted_) take_dml(statement.sql, dml_target(query.sql, context), context, cursor);
      return;
    case StatementKind::kDdl:
    case StatementKind::kTruncate:
    case StatementKind::kSilent:
      if (!sought_xa_id_) return take_ddl(statement, query.error_code != 0, context, cursor);
      touched_since_prepare_.insert(statement.touches.begin(), statement.touches.end());
      return;
    default:
      return;
  }
}

void Assembler::roll_back_to(std::uint64_t size, const LogCursor& cursor) {
  // Later servers log the rows of non-transactional tables apart, so all that is here is undone.
  if (cursor.format().server.number < 50500 && current_.has_changes && current_.records.size() > size) {
    fail(ErrorKind::kUnsupported,
         "a server before 5.5 does not log which rows survive a rollback, as those of MyISAM tables do; {}",
         kSkipRemedy);
  }
  current_.records.truncate(size);
}

void Assembler::start_xa(std::string id) {
  if (sought_xa_id_) wanted_ = id == *sought_xa_id_;
  xa_id_ = std::move(id);
}

bool Assembler::finish(const LogCursor& cursor) {
  if (outcome_ == Outcome::kXaCommit && wanted_ && !sought_xa_id_) current_ = take_prepared();
  if (outcome_ == Outcome::kXaCommit || outcome_ == Outcome::kXaPrepare) prepared_.erase(xa_id_);
  if (!sought_xa_id_) schemas_->keep_changes();
  if (!wanted_ && !is_refused_) return false;
  if (outcome_ == Outcome::kXaPrepare) {
    touched_since_prepare_.clear();
    current_.records.park();
    prepared_.emplace(xa_id_, std::exchange(current_, {}));
  }
  if (!current_.has_changes) return false;
  describe(cursor.transaction(), transaction_);
  if (options_.defers_refusals) {
    framing_.end_seconds = event_seconds_;
    current_.records.append({.kind = Record::Kind::kFraming}, {std::as_bytes(std::span(&framing_, 1))});
  }
  return true;
}

RawTransaction Assembler::take_prepared() {
  if (auto node = prepared_.extract(xa_id_)) return std::move(node.mapped());
  std::set<ObjectName> touched;
  for (std::size_t files_back = 0; options_.earlier_log != nullptr; ++files_back) {
    Assembler search(options_, *schemas_, *warnings_);
    search.options_.earlier_log = nullptr;
    search.sought_xa_id_ = xa_id_;
    if (!options_.earlier_log->read(files_back, [&](const LogCursor& cursor) { search.consume(cursor, false); })) break;
    touched.merge(search.touched_since_prepare_);
    auto node = search.prepared_.extract(xa_id_);
    if (!node) continue;
    // Its rows were planned by the catalog of the commit. Locks mostly keep DDL away, but MySQL 5.7 drops them when the
    // client leaves.
    for (const auto& plan : node.mapped().plans) {
      if (!plan->wanted || !touched.contains({plan->table().database, plan->table().name})) continue;
      fail(ErrorKind::kSchema,
           "DDL changed {}.{} between this XA transaction's prepare and its commit; start before the prepare",
           plan->table().database, plan->table().name);
    }
    return std::move(node.mapped());
  }
  fail(ErrorKind::kPosition,
       "an XA transaction commits here whose rows were logged at its prepare, in a file that is purged or missing; "
       "put that file beside the others, or accept the loss and {}",
       kSkipRemedy);
}

}  // namespace rowtap

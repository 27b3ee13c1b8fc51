#include "stream/event_translator.h"

#include <algorithm>

#include "base/fail.h"
#include "binlog/control_events.h"
#include "binlog/query_event.h"
#include "capture/logged_statement.h"
#include "charset/charset.h"

namespace rowtap {

bool EventTranslator::translate(const Event& event, const Format& format, events::Event& out) {
  if (std::exchange(has_statement_ended_, false)) mapped_.clear();
  out.type = static_cast<std::uint8_t>(event.type);
  out.flags = event.flags;
  out.seconds = event.timestamp;
  out.server_id = event.server_id;
  out.body = event.body;
  switch (role_of(event.type)) {
    case EventRole::kTableMap:
      return take_table_map(event, format, out.data);
    case EventRole::kRows:
      return take_rows(event, format, out.data);
    case EventRole::kControl:
      out.data = control_of(event, format);
      break;
    case EventRole::kGtid:
      out.data = gtid_of(event);
      break;
    case EventRole::kQuery:
      out.data = query_of(event, format);
      break;
    case EventRole::kRowsQuery:
      out.data = events::RowsQuery{parse_rows_query(event)};
      break;
    case EventRole::kXid:
      out.data = events::Xid{parse_xid(event)};
      break;
    case EventRole::kXaPrepare: {
      const XaPrepareEvent prepare = parse_xa_prepare(event);
      out.data = events::XaPrepare{prepare.id.gtrid, prepare.id.bqual, prepare.id.format_id, prepare.one_phase};
      break;
    }
    case EventRole::kIncident:
      out.data = events::Incident{parse_incident(event)};
      break;
    case EventRole::kPayload:
    case EventRole::kStatementContext:
    case EventRole::kUnknown:
      out.data = events::Other{};
      break;
  }
  return true;
}

EventTranslator::Data EventTranslator::control_of(const Event& event, const Format& format) {
  if (is_heartbeat(event.type)) return events::Heartbeat{};
  switch (event.type) {
    case EventType::kFormatDescription: {
      // Two bytes of the binlog's version, then the server's in 50, padded with zeros.
      ByteReader reader(event.body);
      reader.skip(2);
      const std::string_view version = reader.text(50);
      return events::FormatDescription{version.substr(0, version.find('\0')), format.checksums};
    }
    case EventType::kRotate: {
      Position next = parse_rotate(event);
      text_ = std::move(next.file);
      return events::Rotate{text_, next.offset};
    }
    case EventType::kPreviousGtids:
    case EventType::kGtidList:
      text_ = parse_previous_gtids(event).to_string();
      return events::PreviousGtids{text_};
    default:
      return events::Other{};
  }
}

events::Gtid EventTranslator::gtid_of(const Event& event) {
  const GtidEvent parsed = parse_gtid(event);
  text_.clear();
  if (parsed.gtid) parsed.gtid->append_to(text_);
  events::Gtid gtid{.gtid = text_, .last_committed = parsed.last_committed, .sequence_number = parsed.sequence_number};
  if (parsed.original_commit_micros != 0) {
    gtid.commit_time = Timestamp(std::chrono::microseconds(parsed.original_commit_micros));
  }
  return gtid;
}

events::Query EventTranslator::query_of(const Event& event, const Format& format) {
  const QueryEvent query = parse_query(event, format, scratch_);
  const Charset* charset =
      logged_charset(parse_query_settings(query.status_variables, format.server).client_collation, format.server);
  return {query.database, query.sql, charset != nullptr ? charset->name() : "", query.thread_id, query.error_code};
}

bool EventTranslator::take_table_map(const Event& event, const Format& format, Data& out) {
  const TableMapEvent map = split_table_map(event, format);
  std::erase_if(mapped_, [&](const auto& entry) { return entry.first == map.table_id; });
  const RowPlan& plan =
      *mapped_.emplace_back(map.table_id, schemas_->plan_for(map.description, format.server).plan).second;
  if (!plan.wanted) return false;
  if (plan.refusal) throw Error(*plan.refusal);
  if (!plan.warning.empty() && warnings_->is_new(plan.table().database + '.' + plan.table().name)) {
    warnings_->warn(plan.warning);
  }
  out = events::TableMap{static_cast<std::uint64_t>(map.table_id), &plan.table()};
  return true;
}

bool EventTranslator::take_rows(const Event& event, const Format& format, Data& out) {
  const RowsEvent rows = parse_rows(event, format, scratch_);
  has_statement_ended_ = rows.ends_statement;
  const auto entry = std::ranges::find_if(mapped_, [&](const auto& mapped) { return mapped.first == rows.table_id; });
  if (entry == mapped_.end()) {
    // Old servers end some statements with an empty event for no table.
    if (!rows.rows.empty()) fail(ErrorKind::kCorrupt, "rows come without a table map");
    out = events::Other{};
    return true;
  }
  const RowPlan& plan = *entry->second;
  if (!plan.wanted) return false;
  decode(plan, rows);
  out = events::Rows{.operation = is_update(rows.kind)             ? Operation::kUpdate
                                  : rows.kind == RowsKind::kInsert ? Operation::kInsert
                                                                   : Operation::kDelete,
                     .table_id = static_cast<std::uint64_t>(rows.table_id),
                     .table = &plan.table(),
                     .rows = images_,
                     .ends_statement = rows.ends_statement};
  return true;
}

void EventTranslator::decode(const RowPlan& plan, const RowsEvent& rows) {
  if (rows.column_count != plan.cells.size()) {
    fail(ErrorKind::kCorrupt, "rows have {} columns and their table map {}", rows.column_count, plan.cells.size());
  }
  const std::size_t slots = plan.slots * (is_update(rows.kind) ? 2 : 1);
  arena_.clear();
  std::size_t count = 0;
  for (RowCursor cursor(plan, rows.kind, rows.columns, rows.rows); !cursor.at_end(); ++count) {
    if (values_.size() < (count + 1) * slots) values_.resize((count + 1) * slots);
    reader_.read_row(cursor, values_.data() + count * slots);
  }
  // Only now have the values stopped moving.
  images_.assign(count, {});
  const std::size_t columns = plan.table().columns.size();
  for (std::size_t i = 0; i < count; ++i) {
    const Value* const first = values_.data() + i * slots;
    if (rows.kind != RowsKind::kInsert) images_[i].before = {first, columns};
    if (rows.kind != RowsKind::kDelete) images_[i].after = {first + slots - plan.slots, columns};
  }
}

}  // namespace rowtap

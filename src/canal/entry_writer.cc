#include "canal/entry_writer.h"

#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "canal/packets.h"
#include "format/canal/event_type.h"

namespace rowtap::canal {
namespace {

using protozero::pbf_writer;

constexpr std::int32_t kBeginEntry = 1;
constexpr std::int32_t kRowDataEntry = 2;
constexpr std::int32_t kEndEntry = 3;
constexpr std::size_t kKeptBytes = std::size_t{1} << 20;

void add_text(pbf_writer& message, std::uint32_t field, std::string_view text) {
  if (!text.empty()) message.add_string(field, text.data(), text.size());
}

void add_property(std::string& header, std::string_view key, std::string_view value) {
  pbf_writer fields(header);
  pbf_writer pair(fields, 12);
  add_text(pair, 1, key);
  add_text(pair, 2, value);
}

std::string header_fields(std::uint32_t server_id, const Place& place, const std::optional<Gtid>& gtid) {
  constexpr std::int32_t kMySqlSource = 2;
  std::string fields;
  pbf_writer header(fields);
  header.add_int32(1, 1);
  header.add_int64(4, server_id);
  header.add_string(5, "UTF-8");
  header.add_enum(7, kMySqlSource);
  GtidSet executed = place.history.gtids;
  if (gtid) executed.add(*gtid);
  if (gtid || place.uses_gtids) add_text(header, 13, executed.to_string());
  return fields;
}

std::int64_t seconds_of(Timestamp time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

}  // namespace

void EntryWriter::enter_transaction(RelayReader& reader) {
  const Transaction& transaction = reader.transaction();
  const Commit& commit = reader.commit();
  const Framing& framing = reader.framing();
  shared_fields_ = header_fields(transaction.server_id, reader.mark().at.place, commit.head.gtid);
  if (commit.head.gtid && commit.head.gtid->flavor == Flavor::kMySql) {
    add_property(shared_fields_, "curtGtid", transaction.id);
    add_property(shared_fields_, "curtGtidSn", std::to_string(framing.sequence_number));
    add_property(shared_fields_, "curtGtidLct", std::to_string(framing.last_committed));
  }
  file_ = transaction.file;
  rows_file_ = reader.raw().file;
  const std::int64_t ended = framing.end_seconds != 0 ? framing.end_seconds : seconds_of(transaction.commit_time);
  const std::int64_t began = commit.head.first_statement_time;
  begin_ = {std::max(framing.begin_offset, transaction.offset), framing.begin_size, began != 0 ? began : ended};
  const std::uint64_t last_event = commit.mark.offset > transaction.offset ? commit.mark.offset : commit.end_offset;
  end_ = {last_event, commit.end_offset - last_event, ended};
  thread_id_ = transaction.thread_id;
  xid_ = transaction.xid.value_or(0);
  rows_query_.clear();
}

void EntryWriter::enter_chunk(const Transaction& read, const Place& place) {
  shared_fields_ = header_fields(place.server.server_id, place, std::nullopt);
  file_ = rows_file_ = place.position.file;
  begin_ = end_ = {place.position.offset, 0, seconds_of(read.commit_time)};
  thread_id_ = 0;
  xid_ = 0;
}

void EntryWriter::start_header(const std::string& file, const Event& event) {
  close();
  header_ = shared_fields_;
  fields_.clear();
  pbf_writer header(header_);
  add_text(header, 2, file);
  header.add_uint64(3, event.offset);
  header.add_int64(6, event.seconds * 1000);
  header.add_uint64(10, event.size);
}

void EntryWriter::add_begin() {
  start_header(file_, begin_);
  pbf_writer(fields_).add_int64(4, thread_id_);
  finish_entry(kBeginEntry);
}

void EntryWriter::add_end() {
  start_header(file_, end_);
  pbf_writer(fields_).add_string(2, std::to_string(xid_));
  finish_entry(kEndEntry);
}

// Canal shows the statement behind some rows as an entry before them.
void EntryWriter::add_rows_query(const Change& change) {
  rows_query_ = change.sql;
  Change statement = change;
  statement.operation = Operation::kStatement;
  statement.table = nullptr;
  statement.table_id = 0;
  open(statement);
}

void EntryWriter::open(const Change& change) {
  if (change.table != nullptr && !change.sql.empty() && change.sql != rows_query_) add_rows_query(change);
  const bool is_read = change.operation == Operation::kRead;
  start_header(rows_file_, is_read ? end_ : Event{change.event_offset, change.event_size, change.event_seconds});
  const auto type = static_cast<std::int32_t>(event_type_of(change));
  const bool renames = !change.new_table_name.empty();
  pbf_writer header(header_);
  add_text(header, 8, renames ? change.new_database : change.database);
  add_text(header, 9, renames ? change.new_table_name : change.table_name);
  header.add_enum(11, type);

  table_serial_ = change.table != nullptr ? change.table->serial : 0;
  pbf_writer fields(fields_);
  if (change.table_id != 0) fields.add_uint64(1, change.table_id);
  fields.add_enum(2, type);
  fields.add_bool(10, change.table == nullptr && change.operation != Operation::kStatement);
  if (change.table == nullptr) {
    add_text(fields, 11, change.sql);
    add_text(fields, 14, change.default_database);
    statement_ = change.sql;
  }
  is_open_ = true;
  operation_ = change.operation;
  event_offset_ = change.event_offset;
  extend(change);
}

bool EntryWriter::continues(const Change& change) const noexcept {
  if (!is_open_ || change.operation != operation_ || change.event_offset != event_offset_) return false;
  // DDL is one change for each of its tables, but one entry.
  if (change.table == nullptr) return operation_ == Operation::kDdl && change.sql == statement_;
  // The events of a compressed transaction all have its offset.
  return change.table->serial == table_serial_ && (operation_ == Operation::kRead || change.row_index > row_index_);
}

void EntryWriter::extend(const Change& change) {
  if (change.table == nullptr) return;
  encoder_.append(rows_, change);
  row_index_ = change.row_index;
  ++row_count_;
}

void EntryWriter::close() {
  if (!std::exchange(is_open_, false)) return;
  if (row_count_ > 0) add_property(header_, "rowsCount", std::to_string(std::exchange(row_count_, 0)));
  finish_entry(kRowDataEntry);
}

void EntryWriter::finish_entry(std::int32_t entry_type) {
  std::string first_fields;
  pbf_writer entry(first_fields);
  entry.add_message(1, header_);
  entry.add_enum(2, entry_type);
  const std::size_t value_size = fields_.size() + rows_.size();
  const std::size_t value_head_size = 1 + static_cast<std::size_t>(protozero::length_of_varint(value_size));
  if (entries_.empty()) entries_.reserve(last_batch_bytes_ + last_batch_bytes_ / 8);
  append_field_head(entries_, kEntryField, first_fields.size() + value_head_size + value_size);
  entries_.append(first_fields);
  append_field_head(entries_, 3, value_size);
  entries_.append(fields_);
  entries_.append(rows_.text());
  rows_.clear();
  rows_.shrink_to(kKeptBytes);
  ++count_;
}

Buffer EntryWriter::take() {
  close();
  count_ = 0;
  last_batch_bytes_ = std::min(entries_.size(), 8 * kKeptBytes);
  return std::exchange(entries_, {});
}

}  // namespace rowtap::canal

#include "capture/transaction_decoder.h"

#include <memory>

#include "base/fail.h"
#include "binlog/fail_at.h"

namespace rowtap {
namespace {

// A transaction beyond any of these is decoded twice, first only to check it.
constexpr std::size_t kBatchChanges = 16384;
constexpr std::size_t kBatchValues = std::size_t{128} << 10;
constexpr std::size_t kBatchTextBytes = std::size_t{4} << 20;

// Whether a row of a system-versioned table is one that SELECT shows: its end is then the type's highest value.
bool is_current(const Value& row_end) noexcept {
  using std::chrono::microseconds;
  using std::chrono::seconds;
  if (row_end.kind() == Value::Kind::kUnsigned) return row_end.as_unsigned() == ~std::uint64_t{0};
  if (row_end.kind() != Value::Kind::kTimestamp) return true;
  // MariaDB 11.5 moved the end of TIMESTAMP from 2038 to 2106.
  const microseconds end = row_end.as_timestamp().time_since_epoch() + microseconds(1);
  return end == seconds(std::int64_t{1} << 31) || end == seconds(std::int64_t{1} << 32);
}

// MariaDB logs a DELETE as an update that ends the row, and an UPDATE with an insert of the old version.
std::optional<Operation> operation_on_current_rows(const RowPlan& plan, Operation logged, const Value* values) {
  const std::size_t slot = plan.cells[*plan.shape.row_end].slot;
  const bool first_is_current = is_current(values[slot]);
  if (logged != Operation::kUpdate) return first_is_current ? std::optional(logged) : std::nullopt;
  const Value& end_after = values[plan.slots + slot];
  const bool second_is_current = end_after.is_absent() ? first_is_current : is_current(end_after);
  if (first_is_current) return second_is_current ? Operation::kUpdate : Operation::kDelete;
  return second_is_current ? std::optional(Operation::kInsert) : std::nullopt;
}

}  // namespace

TransactionDecoder::TransactionDecoder(Warnings& warnings, Admit admit)
    : warnings_(&warnings), admit_(std::move(admit)), reader_(arena_, warnings) {
  values_.reserve(kBatchValues);
}

std::span<const Change> TransactionDecoder::start(RawTransaction& raw, const Transaction& transaction) {
  raw_ = &raw;
  blank_.transaction = &transaction;
  // For relay segments that have no origins.
  blank_.event_seconds =
      static_cast<std::uint32_t>(transaction.commit_time.time_since_epoch() / std::chrono::seconds(1));
  blank_.table_id = 0;
  default_database_.clear();
  changes_left_ = 0;
  rewind();
  fill();
  std::uint64_t total = changes_.size();
  if (!is_exhausted()) {
    while (!is_exhausted()) {
      fill();
      total += changes_.size();
    }
    rewind();
    fill();
  }
  changes_left_ = total;
  return deliver();
}

std::span<const Change> TransactionDecoder::next_batch() {
  fill();
  return deliver();
}

std::span<const Change> TransactionDecoder::deliver() {
  changes_left_ -= changes_.size();
  if (changes_left_ == 0 && !changes_.empty()) changes_.back().last = true;
  return changes_;
}

void TransactionDecoder::rewind() {
  spool_offset_ = 0;
  records_ = {};
  rows_ = {};
  seq_ = 0;
  rows_query_ = {};
}

bool TransactionDecoder::is_exhausted() const noexcept {
  return rows_.at_end() && records_.at_end() && spool_offset_ == raw_->records.size();
}

bool TransactionDecoder::is_full() const noexcept {
  constexpr std::size_t kWidestRow = 2 * (kMaxColumns + RowPlan::kExtraSlots);
  return changes_.size() == kBatchChanges || values_used_ + kWidestRow > kBatchValues ||
         arena_.size() > kBatchTextBytes;
}

// Leaves at least one change unless the transaction is exhausted.
[[gnu::flatten]] void TransactionDecoder::fill() {
  changes_.clear();
  values_used_ = 0;
  arena_.clear();
  try {
    while (!is_full()) {
      if (!rows_.at_end()) {
        add_rows();
      } else if (!next_record()) {
        return;
      }
    }
  } catch (const Error& error) {
    if (record_.plan == nullptr || record_.plan->refusal) fail_at(raw_->file, record_.event_offset, error);
    const Table& table = record_.plan->table();
    fail_at(raw_->file, record_.event_offset,
            Error(error.kind(), fmt::format("a row of {}.{}: {}", table.database, table.name, error.what())));
  }
}

bool TransactionDecoder::next_record() {
  if (records_.at_end()) {
    // Changes point into the piece that was read last, so a batch ends with it.
    if (!changes_.empty() || spool_offset_ == raw_->records.size()) return false;
    if (!rows_query_.empty() && rows_query_.data() != carried_rows_query_.data()) {
      rows_query_ = carried_rows_query_ = rows_query_;
    }
    records_ = ByteReader(raw_->records.read_from(spool_offset_));
    spool_offset_ += records_.remaining();
  }
  record_ = records_.read<Record>();
  const ByteReader payload(records_.take(record_.size));
  switch (record_.kind) {
    case Record::Kind::kRows:
      start_rows(payload);
      break;
    case Record::Kind::kSkipped:
      seq_ += record_.count;
      break;
    case Record::Kind::kRowsQuery:
      rows_query_ = as_text(payload.rest());
      break;
    case Record::Kind::kStatement:
      add_statement(payload);
      break;
    case Record::Kind::kOrigin:
      blank_.event_seconds = record_.event_size;
      blank_.table_id = record_.count;
      if (!payload.at_end() || !default_database_.empty()) default_database_ = as_text(payload.rest());
      break;
    case Record::Kind::kFraming:
      break;
    case Record::Kind::kRefusal:
      throw Error(static_cast<ErrorKind>(record_.count), std::string(as_text(payload.rest())));
  }
  return true;
}

void TransactionDecoder::start_rows(ByteReader payload) {
  const RowPlan& plan = *record_.plan;
  if (plan.refusal) throw Error(*plan.refusal);
  if (!plan.warning.empty() && warnings_->is_new(plan.table().database + '.' + plan.table().name)) {
    warnings_->warn(fmt::format("{}:{}: {}", raw_->file, record_.event_offset, plan.warning));
  }
  const Bytes columns = payload.take(column_bitmap_bytes(record_.rows_kind, plan.cells.size()));
  std::construct_at(&rows_, plan, record_.rows_kind, columns, payload.rest());
  row_index_ = 0;

  const Table& table = plan.table();
  blank_.table = &table;
  blank_.database = table.database;
  blank_.table_name = table.name;
  blank_.sql = rows_query_;
  blank_.event_offset = record_.event_offset;
  blank_.event_size = record_.event_size;
  blank_.skips_foreign_keys = record_.flag;
}

[[gnu::noinline]] void TransactionDecoder::add_statement(ByteReader payload) {
  Change& change = changes_.emplace_back(Change{.operation = record_.operation,
                                                .drops = record_.flag,
                                                .seq = seq_++,
                                                .transaction = blank_.transaction,
                                                .event_offset = record_.event_offset,
                                                .event_size = record_.event_size,
                                                .event_seconds = blank_.event_seconds,
                                                .table_id = blank_.table_id});
  for (auto* name : {&change.database, &change.table_name, &change.new_database, &change.new_table_name}) {
    *name = payload.text(payload.u32());
  }
  change.sql = as_text(payload.rest());
  if (!default_database_.empty()) change.default_database = arena_.copy(default_database_);
  if (admit_ && !admit_(change)) changes_.pop_back();
}

// As many of the event's rows as the batch has room for.
void TransactionDecoder::add_rows() {
  const RowPlan& plan = rows_.plan();
  const bool two_images = is_update(rows_.kind());
  const Operation logged = two_images                          ? Operation::kUpdate
                           : rows_.kind() == RowsKind::kInsert ? Operation::kInsert
                                                               : Operation::kDelete;
  const std::size_t slots = plan.slots * (two_images ? 2 : 1);
  const std::size_t columns = plan.table().columns.size();
  const bool is_versioned = plan.shape.row_end.has_value();
  do {
    // Memory is touched only as far as batches have needed it.
    if (values_.size() < values_used_ + slots) values_.resize(values_used_ + slots);
    Value* const values = values_.data() + values_used_;
    reader_.read_row(rows_, values);
    const std::optional<Operation> operation = is_versioned ? operation_on_current_rows(plan, logged, values) : logged;

    // Copying a blank is several times faster than the string instruction with which the compiler would clear it.
    Change& change = changes_.emplace_back(blank_);
    change.operation = operation.value_or(logged);
    change.seq = seq_++;
    change.row_index = row_index_++;
    if (operation != Operation::kInsert) change.before = {values, columns};
    if (operation != Operation::kDelete) change.after = {values + slots - plan.slots, columns};
    if (operation && (!admit_ || admit_(change))) [[likely]] {
      values_used_ += slots;
    } else {
      changes_.pop_back();
      if (changes_.empty()) arena_.clear();
    }
  } while (!rows_.at_end() && !is_full());
}

}  // namespace rowtap

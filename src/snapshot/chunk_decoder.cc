#include "snapshot/chunk_decoder.h"

#include <algorithm>
#include <bit>

#include "base/column_types.h"
#include "base/fail.h"
#include "base/json_escape.h"
#include "base/utf8.h"
#include "change/serial.h"
#include "charset/charset.h"
#include "mysql/literal.h"
#include "snapshot/key_sql.h"

namespace rowtap {
namespace {

using Kind = Value::Kind;

// Calls `null` or `stored` with each field's index.
template <typename Null, typename Stored>
void walk_row(const TablePlan& plan, Bytes row, Null null, Stored stored) {
  constexpr std::size_t kUnusedBits = 2;
  ByteReader reader(row);
  const std::size_t count = plan.fields.size();
  const Bytes nulls = reader.take((count + kUnusedBits + 7) / 8);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t bit = i + kUnusedBits;
    if ((std::to_integer<unsigned>(nulls[bit / 8]) >> bit % 8 & 1) != 0) {
      null(i);
    } else {
      const std::uint8_t size = plan.fields[i].size;
      stored(i, reader.take(size != 0 ? size : reader.length_encoded()));
    }
  }
  if (!reader.at_end()) fail(ErrorKind::kCorrupt, "a row is longer than its columns");
}

std::uint64_t number_in(Bytes cell) {
  switch (cell.size()) {
    case 1:
      return load<std::uint8_t>(cell.data());
    case 2:
      return load<std::uint16_t>(cell.data());
    case 4:
      return load<std::uint32_t>(cell.data());
    default:
      return ByteReader(cell).u64();
  }
}

// Parts that are zero are left off the end.
DateTime date_time_in(Bytes cell) {
  ByteReader reader(cell);
  DateTime time;
  if (!reader.at_end()) time = {.year = reader.u16(), .month = reader.u8(), .day = reader.u8()};
  if (!reader.at_end()) {
    time.hour = reader.u8();
    time.minute = reader.u8();
    time.second = reader.u8();
  }
  if (!reader.at_end()) time.microsecond = reader.u32();
  return time;
}

std::chrono::microseconds time_in(Bytes cell) {
  using namespace std::chrono;
  if (cell.empty()) return {};
  ByteReader reader(cell);
  const bool is_negative = reader.u8() != 0;
  microseconds time = days(reader.u32() & 0xffff);
  time += hours(reader.u8());
  time += minutes(reader.u8());
  time += seconds(reader.u8());
  if (!reader.at_end()) time += microseconds(reader.u32());
  return is_negative ? -time : time;
}

Timestamp timestamp_of(const DateTime& utc) {
  using namespace std::chrono;
  if (utc.year == 0) return {};
  return sys_days(year(utc.year) / utc.month / utc.day) + hours(utc.hour) + minutes(utc.minute) + seconds(utc.second) +
         microseconds(utc.microsecond);
}

std::string_view without_zero_fill(std::string_view digits) {
  while (digits.size() > 1 && digits[0] == '0' && digits[1] != '.') digits.remove_prefix(1);
  return digits;
}

// For all that needs no conversion of text. An ENUM or SET gives its number.
Value plain_value(const Column& column, Bytes cell) {
  using enum ColumnType;
  switch (column.type) {
    case kTinyInt:
    case kSmallInt:
    case kMediumInt:
    case kInt:
    case kBigInt: {
      const std::uint64_t bits = number_in(cell);
      const std::size_t unused = 64 - 8 * std::min<std::size_t>(cell.size(), 8);
      return column.is_unsigned ? Value::of_unsigned(bits)
                                : Value::of_signed(static_cast<std::int64_t>(bits << unused) >> unused);
    }
    case kYear:
    case kEnum:
    case kSet:
      return Value::of_unsigned(number_in(cell));
    case kBit:
      return Value::of_unsigned(ByteReader(cell).uint_be(std::min<std::size_t>(cell.size(), 8)));
    case kFloat:
      return Value::of_float(ByteReader(cell).read<float>());
    case kDouble:
      return Value::of_double(ByteReader(cell).read<double>());
    case kDecimal:
      return Value::of_string(Kind::kDecimal, without_zero_fill(as_text(cell)));
    case kDate:
      return Value::of_date_time(Kind::kDate, date_time_in(cell), 0);
    case kDateTime:
      return Value::of_date_time(Kind::kDateTime, date_time_in(cell), column.scale);
    case kTime:
      return Value::of_time(time_in(cell), column.scale);
    case kTimestamp:
      return Value::of_timestamp(timestamp_of(date_time_in(cell)), column.scale);
    case kUuid:
    case kInet4:
    case kInet6:
      return Value::of_string(Kind::kText, as_text(cell));
    case kVector:
      return Value::of_string(Kind::kVector, as_text(cell));
    default:
      return Value::of_string(Kind::kBytes, as_text(cell));
  }
}

}  // namespace

void ChunkDecoder::start(const Chunk& chunk) {
  plan_ = chunk.plan.get();
  rest_ = ByteReader(chunk.rows.bytes());
  rows_left_ = chunk.count;
  transaction_ = {.commit_time = chunk.time, .has_microseconds = true, .serial = next_serial()};
}

std::span<Change> ChunkDecoder::next(std::size_t most) {
  const std::size_t count = std::min(most, rows_left_);
  if (count == 0) return {};
  rows_left_ -= count;
  const Table& table = plan_->table;
  const std::size_t width = table.columns.size();
  arena_.clear();
  if (values_.size() < count * width) values_.resize(count * width);
  changes_.assign(count, {.operation = Operation::kRead,
                          .transaction = &transaction_,
                          .table = &table,
                          .database = table.database,
                          .table_name = table.name});
  try {
    for (std::size_t i = 0; i < count; ++i) {
      read_row(rest_.take(rest_.u32()), &values_[i * width]);
      changes_[i].after = {&values_[i * width], width};
    }
  } catch (const Error& error) {
    fail(error.kind(), "a row of {}: {}", table_text({table.database, table.name}), error.what());
  }
  return changes_;
}

void ChunkDecoder::read_row(Bytes row, Value* values) {
  const std::size_t width = plan_->table.columns.size();
  walk_row(
      *plan_, row, [&](std::size_t i) { values[plan_->fields[i].column] = Value::null(); },
      [&](std::size_t i, Bytes cell) {
        const TablePlan::Field& field = plan_->fields[i];
        Value& value = values[field.column];
        value = i < width ? read_cell(field, cell)
                          : Value::of_string(value.kind(), read_text(field, as_text(cell)), value.as_unsigned());
      });
}

Value ChunkDecoder::read_cell(const TablePlan::Field& field, Bytes cell) {
  const Column& column = plan_->table.columns[field.column];
  if (is_text_type(column.type)) return Value::of_string(Kind::kText, read_text(field, as_text(cell)));
  if (column.type == ColumnType::kJson) return read_json(field, as_text(cell));
  if (!column.labels.empty()) return read_labels(column, number_in(cell));
  return plain_value(column, cell);
}

std::string_view ChunkDecoder::read_text(const TablePlan::Field& field, std::string_view text) {
  const Charset& charset = *field.charset;
  if (charset.is_utf8() ? is_utf8(text) : charset.keeps_ascii() && is_ascii(text)) return text;
  const Charset::Converted converted = charset.write_utf8(arena_.reserve(Charset::utf8_room(text.size())), text);
  if (!converted.well_formed) warn_of_ill_formed_text(field);
  return arena_.finish(converted.end);
}

Value ChunkDecoder::read_labels(const Column& column, std::uint64_t number) {
  const bool is_enum = column.type == ColumnType::kEnum;
  if ((is_enum ? number : std::bit_width(number)) > column.labels.size()) {
    fail(ErrorKind::kCorrupt, "column {} holds a label that its definition lacks", column.name);
  }
  if (is_enum)
    return Value::of_string(Kind::kEnum, number == 0 ? std::string_view() : column.labels[number - 1], number);
  scratch_.clear();
  for (std::uint64_t bits = number; bits != 0; bits &= bits - 1) {
    if (!scratch_.empty()) scratch_.push_back(',');
    scratch_.append(column.labels[static_cast<std::size_t>(std::countr_zero(bits))]);
  }
  return Value::of_string(Kind::kSet, arena_.copy(scratch_.text()), number);
}

Value ChunkDecoder::read_json(const TablePlan::Field& field, std::string_view text) {
  if (!is_utf8(text)) {
    warn_of_ill_formed_text(field);
    text = arena_.finish(write_repaired_utf8(arena_.reserve(text.size()), text));
  }
  // MySQL 5.7 leaves some control codes bare.
  const auto is_control = [](unsigned char byte) { return byte < 0x20; };
  if (plan_->server.is_mysql_from(80000) || std::ranges::none_of(text, is_control)) {
    return Value::of_string(Kind::kJson, text);
  }
  scratch_.clear();
  for (const char& byte : text) {
    if (is_control(byte)) {
      scratch_.commit(write_json_escaped(scratch_.reserve(json_escaped_room(1)), {&byte, 1}));
    } else {
      scratch_.push_back(byte);
    }
  }
  return Value::of_string(Kind::kJson, arena_.copy(scratch_.text()));
}

void ChunkDecoder::warn_of_ill_formed_text(const TablePlan::Field& field) {
  const Table& table = plan_->table;
  const std::string column = fmt::format("{}.{}.{}", table.database, table.name, table.columns[field.column].name);
  if (warnings_->is_new(column)) warnings_->warn(column + " holds bytes that are no valid text; they read as '?'");
}

std::string ChunkDecoder::key_in(const TablePlan& plan, Bytes row) {
  std::vector<Bytes> cells(plan.fields.size());
  walk_row(
      plan, row, [](std::size_t /*field*/) {}, [&](std::size_t i, Bytes cell) { cells[i] = cell; });
  std::string key;
  for (const TablePlan::KeyColumn& part : plan.key) {
    const Column& column = plan.table.columns[part.column];
    if (!key.empty()) key += ',';
    key += is_text_type(column.type) ? fmt::format("_{} {}", column.charset, hex_literal(as_text(cells[part.column])))
                                     : literal_of(plain_value(column, cells[part.column]));
  }
  return key;
}

}  // namespace rowtap

#include "canal/row_encoder.h"

#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "base/cache_limit.h"
#include "canal/packets.h"

namespace rowtap::canal {
namespace {

constexpr std::size_t kKeptBytes = std::size_t{1} << 20;

constexpr std::uint32_t kRowField = 12;
constexpr std::uint32_t kBeforeField = 1;
constexpr std::uint32_t kAfterField = 2;
// A field's number and wire type, in their one byte.
constexpr char kUpdatedKey = 5 << 3;
constexpr char kValueKey = 8 << 3 | 2;

std::string constant_fields(const Table& table, std::size_t index, std::int32_t sql_type, bool is_null) {
  std::string fields;
  protozero::pbf_writer column(fields);
  if (index != 0) column.add_int32(1, static_cast<std::int32_t>(index));
  column.add_int32(2, sql_type);
  column.add_string(3, table.columns[index].name);
  if (std::ranges::count(table.primary_key, index) > 0) column.add_bool(4, true);
  column.add_bool(6, is_null);
  column.add_string(10, mysql_type_of(table.columns[index]));
  return fields;
}

}  // namespace

const RowEncoder::TablePlan& RowEncoder::plan_of(const Table& table) {
  if (const auto found = plans_.find(table.serial); found != plans_.end()) return found->second;
  if (planned_columns_ > kMostCachedColumns) {
    plans_.clear();
    planned_columns_ = 0;
  }
  TablePlan plan;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const SqlTypes types = sql_types_of(table.columns[i]);
    plan.push_back({table.columns[i].type, types.least_large, constant_fields(table, i, types.usual, false),
                    constant_fields(table, i, types.of_null, true), constant_fields(table, i, types.of_large, false)});
  }
  planned_columns_ += plan.size() + 1;
  return plans_.emplace(table.serial, std::move(plan)).first->second;
}

void RowEncoder::append(Buffer& out, const Change& change) {
  const TablePlan& plan = plan_of(*change.table);
  for (std::size_t i = 0; i < change.before.size(); ++i)
    append_column(kBeforeField, plan[i], change.before[i], nullptr);
  for (std::size_t i = 0; i < change.after.size(); ++i) {
    append_column(kAfterField, plan[i], change.after[i], change.before.empty() ? nullptr : &change.before[i]);
  }
  append_field_head(out, kRowField, row_.size());
  out.append(row_.text());
  for (Buffer* buffer : {&row_, &text_, &text_before_}) {
    buffer->clear();
    buffer->shrink_to(kKeptBytes);
  }
}

void RowEncoder::append_column(std::uint32_t field, const ColumnPlan& column, const Value& value, const Value* before) {
  if (value.is_absent()) return;
  const std::string_view text = text_of(value, column.type, zone_, text_);
  // Two instants have the same text when the clocks go back.
  const bool is_same = before != nullptr && before->kind() == value.kind() &&
                       (before->is_copy_of(value) || (value.kind() != Value::Kind::kTimestamp &&
                                                      text_of(*before, column.type, zone_, text_before_) == text));
  const bool is_updated = field == kAfterField && !is_same;
  const bool is_large = value.kind() == Value::Kind::kUnsigned && value.as_unsigned() >= column.least_large;
  const std::string& constants = value.is_null() ? column.of_null : is_large ? column.of_large : column.usual;

  const std::size_t size = constants.size() + (is_updated ? 2 : 0) + 1 +
                           static_cast<std::size_t>(protozero::length_of_varint(text.size())) + text.size();
  append_field_head(row_, field, size);
  char* next = std::ranges::copy(constants, row_.reserve(size)).out;
  if (is_updated) {
    *next++ = kUpdatedKey;
    *next++ = 1;
  }
  *next++ = kValueKey;
  next += protozero::add_varint_to_buffer(next, text.size());
  row_.commit(std::ranges::copy(text, next).out);
}

}  // namespace rowtap::canal

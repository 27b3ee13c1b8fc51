#include "format/debezium/default_value.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/words.h"

namespace rowtap::debezium {
namespace {

using Kind = Value::Kind;

template <typename Number>
std::optional<Number> whole_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

template <typename Number>
std::optional<Value> read_number(std::string_view text, Value (*make)(Number)) {
  const std::optional<Number> number = whole_number<Number>(text);
  return number && std::isfinite(*number) ? std::optional(make(*number)) : std::nullopt;
}

// 0 stands for any digit. The text may end early.
bool starts_like(std::string_view text, std::string_view pattern) {
  const auto fits = [](char have, char want) { return want == '0' ? have >= '0' && have <= '9' : have == want; };
  return std::ranges::mismatch(text, pattern, fits).in1 == text.end();
}

// Digits that the text lacks count as zeros.
unsigned digits_at(std::string_view text, std::size_t start, std::size_t count) {
  unsigned number = 0;
  for (std::size_t at = start; at < start + count; ++at) number = 10 * number + (at < text.size() ? text[at] - '0' : 0);
  return number;
}

std::optional<Value> read_decimal(std::string_view text, const Column& column) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  const std::size_t whole = std::min(digits.find('.'), digits.size());
  const std::string pattern = std::string(whole, '0') + (column.scale > 0 ? "." + std::string(column.scale, '0') : "");
  if (whole == 0 || whole > column.length + 1 || digits.size() != pattern.size() || !starts_like(digits, pattern)) {
    return std::nullopt;
  }
  return Value::of_string(Kind::kDecimal, text);
}

// The server would round what the column can't hold.
bool fits_scale(unsigned microsecond, const Column& column) {
  for (unsigned digit = column.scale; digit < 6; ++digit, microsecond /= 10) {
    if (microsecond % 10 != 0) return false;
  }
  return true;
}

std::optional<Value> read_time(std::string_view text, const Column& column) {
  using namespace std::chrono;
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  const std::size_t colon = std::min(text.find(':'), text.size());
  const auto hour = whole_number<std::uint16_t>(text.substr(0, colon));
  text.remove_prefix(colon);
  if (!hour || text.size() < 6 || !starts_like(text, ":00:00.000000") || !fits_scale(digits_at(text, 7, 6), column)) {
    return std::nullopt;
  }
  const microseconds time = hours(*hour) + minutes(digits_at(text, 1, 2)) + seconds(digits_at(text, 4, 2)) +
                            microseconds(digits_at(text, 7, 6));
  return Value::of_time(is_negative ? -time : time, column.scale);
}

std::optional<Value> read_date(std::string_view text, const Column& column) {
  using namespace std::chrono;
  const bool is_whole = text == "0" || text.size() == 10 || text.size() >= 19;
  if (!is_whole || !starts_like(text, "0000-00-00 00:00:00.000000") || !fits_scale(digits_at(text, 20, 6), column)) {
    return std::nullopt;
  }
  const auto pair = [&](std::size_t start) { return static_cast<std::uint8_t>(digits_at(text, start, 2)); };
  const DateTime time{static_cast<std::uint16_t>(digits_at(text, 0, 4)), pair(5), pair(8), pair(11), pair(14), pair(17),
                      digits_at(text, 20, 6)};
  if (column.type == ColumnType::kDate) return Value::of_date_time(Kind::kDate, time, 0);
  if (column.type == ColumnType::kDateTime) return Value::of_date_time(Kind::kDateTime, time, column.scale);
  if (time == DateTime()) return Value::of_timestamp({}, column.scale);
  const year_month_day date(year(time.year), month(time.month), day(time.day));
  if (!date.ok()) return std::nullopt;
  return Value::of_timestamp(
      sys_days(date) + hours(time.hour) + minutes(time.minute) + seconds(time.second) + microseconds(time.microsecond),
      column.scale);
}

std::optional<Value> read_labels(std::string_view text, const Column& column) {
  const auto is_label = [&](std::string_view label) { return std::ranges::count(column.labels, label) > 0; };
  const bool is_set = column.type == ColumnType::kSet;
  if (!(is_set ? text.empty() || std::ranges::all_of(split_at(',', text), is_label) : is_label(text))) return {};
  return Value::of_string(Kind::kText, text);
}

}  // namespace

std::optional<Value> default_value_of(const Column& column, bool floats_as_doubles, std::string& storage) {
  using enum ColumnType;
  if (!column.default_literal) return std::nullopt;
  const std::string_view text = *column.default_literal;
  switch (column.type) {
    case kFloat:
    case kDouble:
      if (column.type == kFloat && !floats_as_doubles) return read_number<float>(text, Value::of_float);
      return read_number<double>(text, Value::of_double);
    case kDecimal:
      return read_decimal(text, column);
    case kTime:
      return read_time(text, column);
    case kDate:
    case kDateTime:
    case kTimestamp:
      return read_date(text, column);
    case kEnum:
    case kSet:
      return read_labels(text, column);
    case kBinary:
    case kVarBinary:
    case kBlob:
      // The catalog keeps defaults as text, with a question mark for each byte that is none.
      if (text.find('?') != std::string_view::npos) return std::nullopt;
      storage = text;
      if (column.type == kBinary) storage.resize(column.length);
      return Value::of_string(Kind::kBytes, storage);
    case kChar:
    case kVarChar:
    case kText:
    case kUuid:
    case kInet4:
    case kInet6:
      return Value::of_string(Kind::kText, text);
    case kJson:
    case kGeometry:
    case kVector:
      return std::nullopt;
    default:
      if (column.type == kYear && text.size() != 4) return std::nullopt;
      if (text.starts_with('-')) return read_number<std::int64_t>(text, Value::of_signed);
      return read_number<std::uint64_t>(text, Value::of_unsigned);
  }
}

}  // namespace rowtap::debezium

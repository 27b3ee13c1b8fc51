#include "format/canal/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/utf8.h"
#include "change/value_text.h"

namespace rowtap::canal {
namespace {

// java.sql.Types
constexpr std::int32_t kJavaBit = -7;
constexpr std::int32_t kJavaTinyInt = -6;
constexpr std::int32_t kJavaBigInt = -5;
constexpr std::int32_t kJavaChar = 1;
constexpr std::int32_t kJavaDecimal = 3;
constexpr std::int32_t kJavaInteger = 4;
constexpr std::int32_t kJavaSmallInt = 5;
constexpr std::int32_t kJavaReal = 7;
constexpr std::int32_t kJavaDouble = 8;
constexpr std::int32_t kJavaVarChar = 12;
constexpr std::int32_t kJavaDate = 91;
constexpr std::int32_t kJavaTime = 92;
constexpr std::int32_t kJavaTimestamp = 93;
constexpr std::int32_t kJavaOther = 1111;
constexpr std::int32_t kJavaBlob = 2004;
constexpr std::int32_t kJavaClob = 2005;

struct TypeFacts {
  ColumnType type;
  std::string_view name;
  SqlTypes sql;
};

constexpr SqlTypes always(std::int32_t type) { return {type, type, type}; }
constexpr SqlTypes integer(std::int32_t type, std::int32_t wider, int bits) {
  return {type, type, wider, std::uint64_t{1} << (bits - 1)};
}

const TypeFacts& facts_of(ColumnType type) {
  using enum ColumnType;
  static constexpr auto kFacts = std::to_array<TypeFacts>({
      {kTinyInt, "tinyint", integer(kJavaTinyInt, kJavaSmallInt, 8)},
      {kSmallInt, "smallint", integer(kJavaSmallInt, kJavaInteger, 16)},
      {kMediumInt, "mediumint", always(kJavaInteger)},
      {kInt, "int", integer(kJavaInteger, kJavaBigInt, 32)},
      {kBigInt, "bigint", integer(kJavaBigInt, kJavaDecimal, 64)},
      {kBit, "bit", always(kJavaBit)},
      {kYear, "year", always(kJavaVarChar)},
      {kFloat, "float", always(kJavaReal)},
      {kDouble, "double", always(kJavaDouble)},
      {kDecimal, "decimal", always(kJavaDecimal)},
      {kDate, "date", always(kJavaDate)},
      {kTime, "time", always(kJavaTime)},
      {kDateTime, "datetime", always(kJavaTimestamp)},
      {kTimestamp, "timestamp", always(kJavaTimestamp)},
      {kChar, "char", always(kJavaChar)},
      {kVarChar, "varchar", always(kJavaVarChar)},
      {kText, "text", always(kJavaClob)},
      {kBinary, "binary", always(kJavaBlob)},
      {kVarBinary, "varbinary", always(kJavaBlob)},
      {kBlob, "blob", always(kJavaBlob)},
      {kEnum, "enum", always(kJavaInteger)},
      {kSet, "set", {kJavaBit, kJavaBlob, kJavaBit}},
      {kJson, "json", {kJavaVarChar, kJavaOther, kJavaVarChar}},
      {kGeometry, "geometry", always(kJavaBlob)},
      {kVector, "vector", always(kJavaBlob)},
      {kUuid, "uuid", always(kJavaChar)},
      {kInet4, "inet4", always(kJavaChar)},
      {kInet6, "inet6", always(kJavaChar)},
  });
  static_assert(kFacts.size() == static_cast<std::size_t>(kInet6) + 1);
  return *std::ranges::find(kFacts, type, &TypeFacts::type);
}

// As Java's toString().
template <typename Float>
char* write_java_float(char* out, Float number) {
  char* const limit = out + kScalarTextRoom;
  const Float size = std::abs(number);
  const bool is_plain = size == 0 || (size >= static_cast<Float>(1e-3) && size < static_cast<Float>(1e7));
  char* end =
      std::to_chars(out, limit, number, is_plain ? std::chars_format::fixed : std::chars_format::scientific).ptr;
  // Java shows two digits at least, and then the nearest two.
  if (!is_plain && std::find(out, end, '.') == end) {
    end = std::to_chars(out, limit, number, std::chars_format::scientific, 1).ptr;
  }
  char* const mark = std::find(out, end, 'e');
  int exponent = 0;
  if (mark != end) std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, exponent);
  end = std::find(out, mark, '.') == mark ? std::copy_n(".0", 2, mark) : mark;
  if (is_plain) return end;
  *end++ = 'E';
  return write_signed(end, exponent);
}

// Digits are stored in groups of nine. Canal leaves out a last, shorter group that is zero, but keeps one digit.
std::string_view trimmed_decimal(std::string_view digits) {
  const std::size_t point = digits.find('.');
  if (point == std::string_view::npos) return digits;
  const std::size_t kept = digits.size() - (digits.size() - point - 1) % 9;
  if (digits.find_first_not_of('0', kept) != std::string_view::npos) return digits;
  return digits.substr(0, std::max(kept, point + 2));
}

char* write_local_time(char* out, const Value& value, const TimeZone& zone) {
  const Timestamp time = value.as_timestamp();
  return write_date_time(out, time == Timestamp() ? DateTime() : zone.local_time(time), value.scale());
}

// Each byte becomes the character of its number.
void append_latin1(Buffer& out, std::string_view bytes) {
  char* next = out.reserve(2 * bytes.size());
  for (const char byte : bytes) next = write_utf8_char(next, static_cast<unsigned char>(byte));
  out.commit(next);
}

}  // namespace

SqlTypes sql_types_of(const Column& column) { return facts_of(column.type).sql; }

std::string mysql_type_of(const Column& column) {
  using enum ColumnType;
  // Canal shows labels without the server's backslashes.
  if (!column.declared_type.empty() && column.labels.empty()) return column.declared_type;
  std::string text(facts_of(column.type).name);
  const auto is_among = [&](std::initializer_list<ColumnType> types) {
    return std::ranges::count(types, column.type) > 0;
  };
  if (column.type == kDecimal) text += fmt::format("({},{})", column.length, column.scale);
  if (is_among({kBit, kChar, kVarChar, kBinary, kVarBinary})) text += fmt::format("({})", column.length);
  if (is_among({kTime, kDateTime, kTimestamp}) && column.scale > 0) text += fmt::format("({})", column.scale);
  // Clients look a label up here by its number.
  for (const std::string& label : column.labels) {
    text += &label == column.labels.data() ? "('" : ",'";
    for (const char letter : label) text.append(letter == '\'' ? 2 : 1, letter);
    text += &label == &column.labels.back() ? "')" : "'";
  }
  return column.is_unsigned && !is_among({kBit, kYear}) ? text + " unsigned" : text;
}

std::string_view text_of(const Value& value, ColumnType type, const TimeZone& zone, Buffer& scratch) {
  using enum Value::Kind;
  scratch.clear();
  switch (value.kind()) {
    case kText:
    case kJson:
      return value.as_text();
    case kDecimal:
      return trimmed_decimal(value.as_text());
    case kUnsigned:
    case kEnum:
    case kSet:
      if (type == ColumnType::kYear && value.as_unsigned() == 0) return "0000";
      scratch.commit(write_unsigned(scratch.reserve(kScalarTextRoom), value.as_unsigned()));
      break;
    case kFloat:
      scratch.commit(write_java_float(scratch.reserve(kScalarTextRoom), value.as_float()));
      break;
    case kDouble:
      scratch.commit(write_java_float(scratch.reserve(kScalarTextRoom), value.as_double()));
      break;
    case kTimestamp:
      scratch.commit(write_local_time(scratch.reserve(kScalarTextRoom), value, zone));
      break;
    case kBytes:
    case kVector: {
      const std::string_view bytes = as_text(value.as_bytes());
      // Canal shows BINARY as it is logged, without its padding.
      append_latin1(scratch, type == ColumnType::kBinary ? bytes.substr(0, bytes.find_last_not_of('\0') + 1) : bytes);
      break;
    }
    default:
      append_plain_text(scratch, value);
  }
  return scratch.text();
}

}  // namespace rowtap::canal

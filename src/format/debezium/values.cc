#include <array>
#include <bit>
#include <charconv>
#include <limits>
#include <utility>

#include "base/fail.h"
#include "change/value_text.h"
#include "format/debezium/field.h"
#include "format/geometry.h"
#include "format/java_numbers.h"

namespace rowtap::debezium {
namespace {

void append_short_unscaled(Buffer& out, std::string_view number) {
  std::uint64_t size = 0;
  for (const char digit : number) {
    if (digit >= '0') size = 10 * size + static_cast<std::uint64_t>(digit - '0');
  }
  const bool is_negative = number.starts_with('-') && size != 0;
  const std::uint64_t big_endian = __builtin_bswap64(is_negative ? 0 - size : size);
  const auto needed = static_cast<std::size_t>(std::bit_width(is_negative ? size - 1 : size)) / 8 + 1;
  append_json_base64(out, std::as_bytes(std::span(&big_endian, 1)).last(needed));
}

// The digits as one integer, in the fewest bytes of big-endian two's complement.
void append_unscaled(Buffer& out, std::string_view number) {
  if (number.size() <= std::numeric_limits<std::int64_t>::digits10) return append_short_unscaled(out, number);
  // The lowest first. Seven hold 65 digits, and the last stays free for the sign.
  std::array<std::uint32_t, 10> words{};
  std::size_t used = 1;
  const auto shift_in = [&](std::uint32_t factor, std::uint64_t carry) {
    for (std::size_t i = 0; i < used; ++i, carry >>= 32) {
      carry += std::uint64_t{words[i]} * factor;
      words[i] = static_cast<std::uint32_t>(carry);
    }
    if (carry == 0) return;
    if (used + 1 == words.size()) fail(ErrorKind::kCorrupt, "a decimal has {} digits", number.size());
    words[used++] = static_cast<std::uint32_t>(carry);
  };
  std::uint32_t factor = 1;
  std::uint32_t group = 0;
  for (const char digit : number) {
    if (digit < '0') continue;
    group = 10 * group + static_cast<std::uint32_t>(digit - '0');
    factor *= 10;
    if (factor == 1'000'000'000) shift_in(std::exchange(factor, 1), std::exchange(group, 0));
  }
  shift_in(factor, group);
  ++used;

  std::array<std::uint8_t, sizeof words> bytes{};
  const bool is_negative = number.starts_with('-');
  std::uint64_t carry = is_negative ? 1 : 0;
  for (std::size_t i = 0; i < used; ++i, carry >>= 32) {
    carry += is_negative ? ~words[i] : words[i];
    const std::uint32_t big_endian = __builtin_bswap32(static_cast<std::uint32_t>(carry));
    std::memcpy(&bytes[4 * (used - 1 - i)], &big_endian, 4);
  }
  std::span<const std::uint8_t> needed = std::span(bytes).first(4 * used);
  while (needed.size() > 1 && needed[0] == (needed[1] < 0x80 ? 0 : 0xff)) needed = needed.subspan(1);
  append_json_base64(out, std::as_bytes(needed));
}

void append_integer(Buffer& out, std::int64_t number) {
  out.commit(write_signed(out.reserve(kScalarTextRoom), number));
}

void append_unsigned(Buffer& out, std::uint64_t number, const Field& field, Buffer& scratch) {
  if (field.encoding == Encoding::kBoolean) return out.append(number == 0 ? "false" : "true");
  if (field.encoding == Encoding::kBits) {
    return append_json_base64(out, std::as_bytes(std::span(&number, 1)).first(field.bytes));
  }
  if (field.encoding != Encoding::kUnscaled) return append_json_field(out, {}, number);
  append_json_field(scratch, {}, number);
  append_unscaled(out, scratch.text());
}

void append_decimal(Buffer& out, std::string_view digits, const Field& field, Buffer& scratch) {
  if (field.encoding == Encoding::kUnscaled) return append_unscaled(out, digits);
  if (field.encoding != Encoding::kDouble) return append_json_string(out, digits);
  double number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  append_java_number(out, Value::of_double(number), scratch);
}

void append_floats(Buffer& out, Bytes floats, Buffer& scratch) {
  const std::size_t count = floats.size() / sizeof(float);
  for (std::size_t i = 0; i < count; ++i) {
    out.push_back(i == 0 ? '[' : ',');
    append_java_number(out, Value::of_float(load<float>(&floats[i * sizeof(float)])), scratch);
  }
  out.append(count == 0 ? "[]" : "]");
}

Outcome append_stand_in(Buffer& out, const Field& field) {
  out.append(field.stand_in);
  return Outcome::kStandIn;
}

Outcome append_date(Buffer& out, const DateTime& time, const Field& field) {
  using namespace std::chrono;
  if (time.year == 0 || time.month == 0 || time.day == 0) return append_stand_in(out, field);
  const year_month_day date(year(time.year), month(time.month), day(time.day));
  if (!date.ok()) return Outcome::kNoSuchDay;
  const days midnight = sys_days(date).time_since_epoch();
  const microseconds exact =
      midnight + hours(time.hour) + minutes(time.minute) + seconds(time.second) + microseconds(time.microsecond);
  if (field.encoding == Encoding::kDays) {
    append_integer(out, midnight.count());
  } else {
    append_integer(out, field.encoding == Encoding::kMilliseconds ? floor<milliseconds>(exact).count() : exact.count());
  }
  return Outcome::kExact;
}

Outcome append_geometry(Buffer& out, Bytes bytes, const Field& field, Buffer& scratch) {
  const std::optional<Geometry> geometry = Geometry::from_column(bytes);
  if (!geometry) return append_stand_in(out, field);
  if (field.encoding == Encoding::kPoint) {
    const std::optional<Geometry::Point> point = geometry->as_point();
    if (!point) return append_stand_in(out, field);
    out.append(R"({"x":)");
    append_java_number(out, Value::of_double(point->x), scratch);
    out.append(R"(,"y":)");
    append_java_number(out, Value::of_double(point->y), scratch);
  }
  out.append(field.encoding == Encoding::kPoint ? R"(,"wkb":)" : R"({"wkb":)");
  append_json_base64(out, geometry->wkb);
  out.append(geometry->srid == 0 ? R"(,"srid":null)" : R"(,"srid":)");
  if (geometry->srid != 0) append_json_field(out, {}, geometry->srid);
  out.append(field.encoding == Encoding::kPoint ? "}" : R"(,"extensions":null})");
  return Outcome::kExact;
}

}  // namespace

Outcome append_value(Buffer& out, const Value& value, const Field& field, Buffer& scratch) {
  using enum Value::Kind;
  scratch.clear();
  switch (value.kind()) {
    case kAbsent:
    case kNull:
      out.append("null");
      break;
    case kSigned:
    case kTime:
      append_integer(out, value.as_signed());
      break;
    case kUnsigned:
      append_unsigned(out, value.as_unsigned(), field, scratch);
      break;
    case kFloat:
      append_java_number(out, field.encoding == Encoding::kDouble ? Value::of_double(value.as_float()) : value,
                         scratch);
      break;
    case kDouble:
      append_java_number(out, value, scratch);
      break;
    case kDecimal:
      append_decimal(out, value.as_text(), field, scratch);
      break;
    case kDate:
    case kDateTime:
      return append_date(out, value.as_date_time(), field);
    case kTimestamp: {
      if (value.as_timestamp() == Timestamp()) return append_stand_in(out, field);
      char* const next = write_literal(out.reserve(kScalarTextRoom + 2), "\"");
      out.commit(write_literal(write_timestamp(next, value.as_timestamp(), value.scale()), "\""));
      break;
    }
    case kText:
    case kEnum:
    case kSet:
      append_json_string(out, value.as_text());
      break;
    case kJson:
      append_compact_json_string(out, value.as_text());
      break;
    case kBytes:
      if (field.encoding != Encoding::kPlain) return append_geometry(out, value.as_bytes(), field, scratch);
      append_json_base64(out, value.as_bytes());
      break;
    case kVector:
      append_floats(out, value.as_bytes(), scratch);
      break;
  }
  return Outcome::kExact;
}

}  // namespace rowtap::debezium

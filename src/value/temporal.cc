#include "value/temporal.h"

#include <array>

#include "base/fail.h"

namespace rowtap {
namespace {

using std::chrono::microseconds;

constexpr std::uint64_t kMicrosPerSecond = 1'000'000;
constexpr std::array<std::uint64_t, 7> kMicrosPerUnit = {1'000'000, 100'000, 10'000, 1000, 100, 10, 1};
constexpr std::uint64_t kTimeLimitSeconds = std::uint64_t{839} * 3600;

void require(bool valid) {
  if (!valid) fail(ErrorKind::kCorrupt, "a date or time is out of range");
}

std::size_t fraction_bytes(std::uint8_t scale) noexcept { return (scale + 1U) / 2; }

// Each byte of the fraction holds two more digits.
std::uint64_t read_fraction(ByteReader& cell, std::uint8_t scale) {
  const std::size_t bytes = fraction_bytes(scale);
  return cell.uint_be(bytes) * kMicrosPerUnit[2 * bytes];
}

struct Parts {
  std::uint64_t year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0, microsecond = 0;
};

Value date_time_of(const Parts& parts, std::uint8_t scale, Value::Kind kind = Value::Kind::kDateTime) {
  require(parts.year <= 9999 && parts.month <= 12 && parts.day <= 31 && parts.hour < 24 && parts.minute < 60 &&
          parts.second < 60 && parts.microsecond < kMicrosPerSecond);
  const auto byte = [](std::uint64_t part) { return static_cast<std::uint8_t>(part); };
  return Value::of_date_time(
      kind,
      {static_cast<std::uint16_t>(parts.year), byte(parts.month), byte(parts.day), byte(parts.hour), byte(parts.minute),
       byte(parts.second), static_cast<std::uint32_t>(parts.microsecond)},
      scale);
}

Value time_of(bool negative, const Parts& parts, std::uint8_t scale) {
  require(parts.hour <= 838 && parts.minute < 60 && parts.second < 60 && parts.microsecond < kMicrosPerSecond);
  const microseconds length((parts.hour * 3600 + parts.minute * 60 + parts.second) * kMicrosPerSecond +
                            parts.microsecond);
  return Value::of_time(negative ? -length : length, scale);
}

Value timestamp_of(std::uint64_t seconds, std::uint64_t microsecond, std::uint8_t scale) {
  require(microsecond < kMicrosPerSecond);
  return Value::of_timestamp(Timestamp(microseconds(seconds * kMicrosPerSecond + microsecond)), scale);
}

std::uint64_t take_digit(std::uint64_t& number, std::uint64_t base) noexcept {
  const std::uint64_t digit = number % base;
  number /= base;
  return digit;
}

}  // namespace

Value read_date(ByteReader& cell) {
  const std::uint64_t bits = cell.uint_le(3);
  return date_time_of({bits >> 9, bits >> 5 & 15, bits & 31}, 0, Value::Kind::kDate);
}

// A set sign bit, then year * 13 + month (17 bits), day (5), hour (5), minute (6) and second (6).
Value read_date_time(ByteReader& cell, std::uint8_t scale) {
  const std::uint64_t bits = cell.uint_be(5) ^ std::uint64_t{1} << 39;
  const std::uint64_t months = bits >> 22;
  return date_time_of({months / 13, months % 13, bits >> 17 & 31, bits >> 12 & 31, bits >> 6 & 63, bits & 63,
                       read_fraction(cell, scale)},
                      scale);
}

// One signed number, offset to sort as unsigned: hour (10 bits), minute (6), second (6), then the fraction's bytes.
Value read_time(ByteReader& cell, std::uint8_t scale) {
  const std::size_t bytes = fraction_bytes(scale);
  const std::uint64_t stored = cell.uint_be(3 + bytes);
  const std::uint64_t zero = std::uint64_t{1} << (23 + 8 * bytes);
  const std::uint64_t length = stored < zero ? zero - stored : stored - zero;
  const std::uint64_t clock = length >> (8 * bytes);
  const std::uint64_t fraction = length - (clock << (8 * bytes));
  return time_of(stored < zero,
                 {.hour = clock >> 12,
                  .minute = clock >> 6 & 63,
                  .second = clock & 63,
                  .microsecond = fraction * kMicrosPerUnit[2 * bytes]},
                 scale);
}

Value read_timestamp(ByteReader& cell, std::uint8_t scale) {
  const std::uint64_t seconds = cell.uint_be(4);
  return timestamp_of(seconds, read_fraction(cell, scale), scale);
}

Value read_old_date_time(ByteReader& cell, std::uint8_t scale) {
  // Without a scale the decimal digits YYYYMMDDhhmmss; with one, a count of its units in a calendar of 13 by 32 days.
  const bool digits = scale == 0;
  std::uint64_t number = digits ? cell.u64() : cell.uint_be(old_date_time_bytes(scale));
  Parts parts;
  parts.microsecond = take_digit(number, kMicrosPerSecond / kMicrosPerUnit[scale]) * kMicrosPerUnit[scale];
  parts.second = take_digit(number, digits ? 100 : 60);
  parts.minute = take_digit(number, digits ? 100 : 60);
  parts.hour = take_digit(number, digits ? 100 : 24);
  parts.day = take_digit(number, digits ? 100 : 32);
  parts.month = take_digit(number, digits ? 100 : 13);
  parts.year = number;
  return date_time_of(parts, scale);
}

Value read_old_time(ByteReader& cell, std::uint8_t scale) {
  if (scale == 0) {  // The signed decimal digits hhmmss.
    const std::uint64_t stored = cell.uint_le(3);
    const bool negative = stored >> 23 != 0;
    const std::uint64_t digits = negative ? (std::uint64_t{1} << 24) - stored : stored;
    return time_of(negative, {.hour = digits / 10000, .minute = digits / 100 % 100, .second = digits % 100}, 0);
  }
  // A count of the scale's units from -839 hours.
  constexpr std::uint64_t kZero = kTimeLimitSeconds * kMicrosPerSecond;
  const std::uint64_t micros = cell.uint_be(old_time_bytes(scale)) * kMicrosPerUnit[scale];
  require(micros > 0 && micros < 2 * kZero);
  return Value::of_time(microseconds(micros) - microseconds(kZero), scale);
}

Value read_old_timestamp(ByteReader& cell, std::uint8_t scale) {
  if (scale == 0) return timestamp_of(cell.u32(), 0, 0);
  const std::uint64_t seconds = cell.uint_be(4);
  return timestamp_of(seconds, cell.uint_be(fraction_bytes(scale)) * kMicrosPerUnit[scale], scale);
}

std::uint8_t old_date_time_bytes(std::uint8_t scale) noexcept {
  constexpr std::array<std::uint8_t, 7> kBytes = {8, 6, 6, 7, 7, 7, 8};
  return kBytes[scale];
}

std::uint8_t old_time_bytes(std::uint8_t scale) noexcept {
  constexpr std::array<std::uint8_t, 7> kBytes = {3, 4, 4, 5, 5, 5, 6};
  return kBytes[scale];
}

std::uint8_t old_timestamp_bytes(std::uint8_t scale) noexcept {
  return static_cast<std::uint8_t>(4 + fraction_bytes(scale));
}

}  // namespace rowtap

#pragma once

#include <cstdint>
#include <string>

#include "base/buffer.h"
#include "rowtap/message_writer.h"

namespace rowtap::debezium {

enum class Encoding : std::uint8_t {
  kPlain,  // As the value's kind suggests.
  kDouble,
  kUnscaled,  // A number's digits without the point, as bytes.
  kBoolean,
  kBits,
  kDays,
  kMilliseconds,
  kMicroseconds,
  kZoned,
  kPoint,
  kGeometry,
};

// A column as Debezium shows it.
struct Field {
  Field(const Column& column, const FormatOptions& options);

  Encoding encoding = Encoding::kPlain;
  // Of kBits.
  std::uint8_t bytes = 0;
  // The JSON of the column's literal default; empty if it has none.
  std::string default_value;
  // The JSON that stands for a zero date, and for bytes that are no geometry.
  std::string stand_in = "null";
};

enum class Outcome : std::uint8_t {
  kExact,
  kStandIn,
  kNoSuchDay,  // Such as February 31. Nothing is written.
};

// For any value but an absent one.
Outcome append_value(Buffer& out, const Value& value, const Field& field, Buffer& scratch);

}  // namespace rowtap::debezium

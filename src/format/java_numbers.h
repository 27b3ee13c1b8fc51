#pragma once

#include <cmath>

#include "format/canal/values.h"
#include "format/json_values.h"

namespace rowtap {

// A kFloat or kDouble as Java writes it in JSON. It always has a point, so no reader takes it for an integer.
inline void append_java_number(Buffer& out, const Value& value, Buffer& scratch) {
  const double number = value.kind() == Value::Kind::kFloat ? value.as_float() : value.as_double();
  if (!std::isfinite(number)) return append_json_double(out, number);
  out.append(canal::text_of(value, ColumnType::kDouble, TimeZone(), scratch));
}

}  // namespace rowtap

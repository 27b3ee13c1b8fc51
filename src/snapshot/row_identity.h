#pragma once

#include <algorithm>
#include <span>
#include <string>

#include "rowtap/change.h"

namespace rowtap {

// For those whose as_text() is a view.
inline bool has_text(const Value& value) noexcept {
  return value.kind() == Value::Kind::kDecimal || value.kind() >= Value::Kind::kText;
}

inline bool is_partial(Row image) { return std::ranges::any_of(image, &Value::is_absent); }

// Sets `out` to bytes that are the same for two images only if `columns` are. What `image` lacks comes from
// `unchanged`, which may be empty. False if both lack a column.
bool identify(std::string& out, Row image, Row unchanged, std::span<const std::size_t> columns);

// Whether rows of the two read alike.
bool has_same_layout(const Table& left, const Table& right);

}  // namespace rowtap

#pragma once

#include <vector>

#include "rowtap/change.h"

// The two images of an update, compared and combined. A result may point into `scratch`.
namespace rowtap {

// Equal as stored, whatever a collation would say.
inline bool is_same_value(const Value& left, const Value& right) noexcept {
  if (left.is_copy_of(right)) return true;
  const bool is_view = left.kind() == Value::Kind::kDecimal || left.kind() >= Value::Kind::kText;
  return is_view && left.kind() == right.kind() && left.as_unsigned() == right.as_unsigned() &&
         left.as_text() == right.as_text();
}

// False for all but an update.
bool changes_primary_key(const Change& change) noexcept;

// The image after, with the whole primary key. Under binlog_row_image=MINIMAL, an update has an unchanged key only in
// its image before.
Row after_with_key(const Change& change, std::vector<Value>& scratch);

// `row` with what it leaves out taken from `before`, which may be empty: what an update does not log has not changed.
Row filled_from(Row before, Row row, std::vector<Value>& scratch);

// An update's image before, with only the columns that the image after holds another value for.
Row replaced_values(const Change& change, std::vector<Value>& scratch);

}  // namespace rowtap

#pragma once

#include <optional>
#include <string>

#include "rowtap/table.h"
#include "rowtap/value.h"

namespace rowtap::debezium {

// The value of the column's default, if that is a literal in the form that the server shows. Any other would take the
// server's rules of conversion. The value may point into the column or `storage`.
std::optional<Value> default_value_of(const Column& column, bool floats_as_doubles, std::string& storage);

}  // namespace rowtap::debezium

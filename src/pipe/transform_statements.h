#pragma once

#include "pipe/transform_settings.h"

namespace rowtap {

// Whether a change that has no rows is delivered. Throws ErrorKind::kUsage for DDL that would bring a hidden column to
// light, and kUnsupported for the loss of one of many merged tables.
bool admit_statement(const TransformSettings& settings, const Change& change);

}  // namespace rowtap

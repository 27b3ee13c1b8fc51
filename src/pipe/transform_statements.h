#pragma once

#include "pipe/transform_settings.h"

namespace rowtap {

// Whether a change that has no rows is delivered. Throws ErrorKind::kUsage for DDL that would bring a hidden column to
// light.
bool admit_statement(const TransformSettings& settings, const Change& change);
// Throws ErrorKind::kUnsupported if an admitted one is the loss of one of many merged tables. It is asked at delivery,
// so that a skip spares the statement's other tables.
void refuse_shard_loss(const TransformSettings& settings, const Change& change);

}  // namespace rowtap

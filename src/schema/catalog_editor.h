#pragma once

#include "schema/catalog.h"

namespace rowtap {

void apply_edit(const SchemaEdit& edit, Catalog& catalog);

}  // namespace rowtap

#pragma once

#include "migrate/installation.h"

namespace rowtap {

// Writes the configuration and the clients' checkpoints. Throws before it writes either if the service would refuse
// the configuration, or if something would be overwritten without its flag. A dry run does only those checks.
void write_import(const Installation& canal, const ImportOptions& options);

}  // namespace rowtap

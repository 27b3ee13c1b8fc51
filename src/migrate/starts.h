#pragma once

#include "migrate/installation.h"

namespace rowtap {

// Finds where each client goes on, and fits the field filters to the servers' tables. Returns a message, with the ways
// on, for each client or destination whose start is not certain.
std::vector<std::string> find_starts(Installation& canal, const ImportOptions& options);

// One that none of the others is known to lie before.
const ClientStart& earliest_of(const std::vector<const ClientStart*>& starts);

}  // namespace rowtap

#pragma once

#include <string>

#include "relay/relay_log.h"
#include "relay/schema_history.h"

namespace rowtap {

// One directory: committed transactions, and the schemas that they had.
struct Relay {
  // Throws ErrorKind::kIo or kState.
  Relay(const std::string& directory, RelayLimits limits, const Warnings::Listener& warn)
      : log(directory, limits, Warnings(warn)), history(directory + "/schemas.db", warn) {}

  RelayLog log;
  SchemaHistory history;
};

}  // namespace rowtap

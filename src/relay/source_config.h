#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "relay/relay_limits.h"
#include "rowtap/server_address.h"

namespace rowtap {

// [source.NAME]
struct SourceConfig {
  std::string name;
  ServerAddress server;
  // As --from and --schema. They count only until there is a stored position.
  std::string from;
  std::string schema_dump;
  // Zero picks one at random.
  std::uint32_t server_id = 0;
  // Some pipe of the source asks for it.
  bool with_sql = false;
  RelayLimits relay;
  // Differs if any setting does.
  std::string digest;
};

}  // namespace rowtap

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "schema/statement.h"

namespace rowtap {

// Where in a statement a password may stand.
enum class SecretPlaces : std::uint8_t {
  kNone,
  kTableOptions,  // A FEDERATED, Spider or CONNECT table carries the login to another server.
  kBody,          // A routine, trigger or event may hold any statement.
};

// `sql`, still in the client's character set, with '<secret>' for each literal that may hold a password.
std::string mask_secrets(std::string_view sql, SecretPlaces places, const StatementContext& context);

}  // namespace rowtap

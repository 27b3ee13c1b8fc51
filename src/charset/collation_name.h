#pragma once

#include <cstdint>
#include <string>

#include "base/server_version.h"

namespace rowtap {

// MySQL 8.4's name for a collation number; on MariaDB also that of a NO PAD twin. Empty if it is not known.
std::string collation_name(std::uint32_t id, Flavor flavor);

}  // namespace rowtap

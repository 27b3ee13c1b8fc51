#pragma once

#include <string>

namespace rowtap {

// What /api/status gives, laid out for a terminal. Throws ErrorKind::kConnection if it is something else.
std::string status_table(const std::string& json);

}  // namespace rowtap

#pragma once

#include <string>
#include <vector>

#include "migrate/settings.h"

namespace rowtap {

// Settings that were not carried over, for one reason. Values are never shown, as any may be a secret.
struct LeftSettings {
  std::string file;
  std::string reason;
  std::vector<std::string> keys;
};

// All that is set in `file` and was not used.
std::vector<LeftSettings> left_settings(const PropertyFile& file, bool is_for_kafka);

}  // namespace rowtap

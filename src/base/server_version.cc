#include "base/server_version.h"

#include <charconv>

namespace rowtap {

ServerVersion ServerVersion::parse(std::string_view text) noexcept {
  ServerVersion version;
  if (text.find("MariaDB") != std::string_view::npos || text.find("-maria-") != std::string_view::npos) {
    version.flavor = Flavor::kMariaDb;
    // MariaDB 10 greets clients as 5.5.5-10.x, for the sake of old replicas.
    if (text.starts_with("5.5.5-1")) text.remove_prefix(6);
  }
  const char* next = text.data();
  const char* const end = next + text.size();
  for (int part = 0; part < 3; ++part) {
    std::uint8_t value = 0;
    next = std::from_chars(next, end, value).ptr;
    if (next != end && *next == '.') ++next;
    version.number = version.number * 100 + value;
  }
  return version;
}

}  // namespace rowtap

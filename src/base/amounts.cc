#include "base/amounts.h"

#include <fmt/core.h>

#include <string_view>

namespace rowtap {

std::string with_commas(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string bytes_text(std::uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{}B", bytes);
  std::string_view units = "KMGT";
  auto size = static_cast<double>(bytes) / 1024;
  for (; size >= 1024 && units.size() > 1; size /= 1024) units.remove_prefix(1);
  return fmt::format("{:.1f}{}iB", size, units.front());
}

}  // namespace rowtap

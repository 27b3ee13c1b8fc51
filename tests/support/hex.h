#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace rowtap {

// Spaces between bytes are skipped.
inline std::string from_hex(std::string_view hex) {
  const auto nibble = [](char digit) { return digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10; };
  std::string bytes;
  for (std::size_t at = 0; at < hex.size(); ++at) {
    if (hex[at] == ' ') continue;
    const int high = nibble(hex[at]);
    bytes.push_back(static_cast<char>(high << 4 | nibble(hex.at(++at))));
  }
  return bytes;
}

// In capitals, as the servers' HEX() writes it.
inline std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string hex;
  for (const char byte : bytes) {
    hex.push_back(kDigits[byte >> 4 & 15]);
    hex.push_back(kDigits[byte & 15]);
  }
  return hex;
}

}  // namespace rowtap

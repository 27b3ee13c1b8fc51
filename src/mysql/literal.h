#pragma once

#include <string>
#include <string_view>

namespace rowtap {

// x'6869', which reads the same under every sql_mode and character set.
inline std::string hex_literal(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string literal = "x'";
  for (const unsigned char byte : bytes) literal.append({kDigits[byte >> 4], kDigits[byte & 15]});
  return literal + '\'';
}

}  // namespace rowtap

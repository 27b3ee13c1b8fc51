#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

// Bytes as hexadecimal digits. Each write_ function returns the end of what it wrote.
namespace rowtap {

inline constexpr std::string_view kHexDigits = "0123456789abcdef";
inline constexpr std::string_view kCapitalHexDigits = "0123456789ABCDEF";

inline char* write_hex(char* out, std::uint8_t byte, std::string_view digits = kHexDigits) noexcept {
  out[0] = digits[byte >> 4];
  out[1] = digits[byte & 15];
  return out + 2;
}

inline char* write_hex(char* out, std::string_view bytes, std::string_view digits = kHexDigits) noexcept {
  for (const std::uint8_t byte : bytes) out = write_hex(out, byte, digits);
  return out;
}

inline std::string hex_of(std::string_view bytes, std::string_view digits = kHexDigits) {
  std::string hex(2 * bytes.size(), '\0');
  write_hex(hex.data(), bytes, digits);
  return hex;
}

constexpr bool uuid_has_dash_before(std::size_t byte) noexcept {
  return byte == 4 || byte == 6 || byte == 8 || byte == 10;
}

// 36 characters.
inline char* write_uuid_text(char* out, const std::array<std::uint8_t, 16>& uuid) noexcept {
  static constexpr auto kPairs = [] {
    std::array<std::array<char, 2>, 256> pairs{};
    for (std::size_t byte = 0; byte < 256; ++byte) pairs[byte] = {kHexDigits[byte >> 4], kHexDigits[byte & 15]};
    return pairs;
  }();
#pragma GCC unroll 16
  for (std::size_t i = 0; i < 16; ++i) {
    if (uuid_has_dash_before(i)) *out++ = '-';
    std::memcpy(out, kPairs[uuid[i]].data(), 2);
    out += 2;
  }
  return out;
}

}  // namespace rowtap

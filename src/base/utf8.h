#pragma once

#include <cstddef>
#include <string_view>

namespace rowtap {

bool is_ascii(std::string_view text) noexcept;

// Strict: no overlong form, no surrogate, nothing above U+10FFFF.
bool is_utf8(std::string_view text) noexcept;

// What runs without AVX2.
bool is_ascii_portable(std::string_view text) noexcept;
bool is_utf8_portable(std::string_view text) noexcept;

constexpr bool is_surrogate(char32_t code) noexcept { return code >= 0xd800 && code <= 0xdfff; }

struct Utf8Char {
  char32_t code = 0;
  std::size_t bytes = 0;  // Zero if the text is ill-formed here.
};

// The character that starts the non-empty `text`. Like the servers, this takes a surrogate for a character.
Utf8Char first_utf8_char(std::string_view text) noexcept;

// Writes the one to four bytes of `code` and returns their end.
inline char* write_utf8_char(char* out, char32_t code) noexcept {
  if (code < 0x80) {
    *out++ = static_cast<char>(code);
    return out;
  }
  const auto continuation = [code](int shift) { return static_cast<char>(0x80 | (code >> shift & 0x3f)); };
  if (code < 0x800) {
    *out++ = static_cast<char>(0xc0 | code >> 6);
  } else if (code < 0x10000) {
    *out++ = static_cast<char>(0xe0 | code >> 12);
    *out++ = continuation(6);
  } else {
    *out++ = static_cast<char>(0xf0 | code >> 18);
    *out++ = continuation(12);
    *out++ = continuation(6);
  }
  *out++ = continuation(0);
  return out;
}

// Copies `text` with a '?' for each surrogate and each ill-formed byte, and returns the end. The copy is never longer.
char* write_repaired_utf8(char* out, std::string_view text) noexcept;

}  // namespace rowtap

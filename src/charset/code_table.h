#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "charset/charset.h"

namespace rowtap {

struct ByteRange {
  std::uint8_t first = 1;
  std::uint8_t last = 0;

  [[nodiscard]] constexpr bool has(std::uint8_t byte) const noexcept { return byte >= first && byte <= last; }
};

// Which bytes make a character, as the servers cut text up. A code can be well-formed and still have no character.
struct CodeShape {
  // Bytes below 0x80 always stand alone.
  ByteRange high_singles;
  std::array<ByteRange, 2> leads;
  std::array<ByteRange, 3> trails;
  // Above 2: 3 for Japanese EUC, with its prefixes 8E and 8F; 4 for GB 18030.
  unsigned max_bytes = 1;

  // The length of the code that starts the non-empty `text`, or zero if it is ill-formed.
  [[nodiscard]] std::size_t code_bytes(std::string_view text) const noexcept;
};

// The well-formed codes from `first` to `last`, read as big-endian numbers, stand for consecutive characters from
// `character` on; or all for the same one, if that is '?' or U+FFFD.
struct Correction {
  std::uint32_t first;
  std::uint32_t last;
  char16_t character;
};

// How to make the table of a character set that is not a form of Unicode.
struct TableRecipe {
  // The nearest encoding in iconv. If null, each byte stands for the character of its own number.
  const char* iconv_name = nullptr;
  std::span<const Correction> corrections;
  CodeShape shape = {.high_singles = {0x80, 0xff}};
};

// The character for each code of one character set.
class CodeTable {
 public:
  // Throws ErrorKind::kUnsupported if iconv lacks the encoding.
  CodeTable(std::string_view charset_name, const TableRecipe& recipe);

  // As Charset::write_utf8.
  Charset::Converted write_utf8(char* out, std::string_view text) const noexcept;

 private:
  // A character of the basic plane in UTF-8. All four bytes are copied, and `size` of them kept.
  struct Entry {
    std::array<char, 3> utf8{};
    std::uint8_t size = 0;  // Zero where there is no well-formed code.

    char* write(char* out) const noexcept;
  };

  void set(std::string_view code, char16_t character);
  char* write_long_code(char* out, std::string_view code) const noexcept;

  CodeShape shape_;
  std::vector<Entry> entries_;
};

}  // namespace rowtap

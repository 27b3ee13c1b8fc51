#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/server_version.h"

namespace rowtap {

// One of the servers' character sets. Instances live for the whole program and may be used from any thread.
class Charset {
 public:
  // By the server's name in any case; `utf8` is utf8mb3. Null if there is none.
  static const Charset* named(std::string_view name, Flavor flavor);
  // By a collation's name or number. Null if there is none.
  static const Charset* of_collation(std::string_view name, Flavor flavor);
  static const Charset* of_collation(std::uint32_t id, Flavor flavor);

  [[nodiscard]] std::string_view name() const noexcept;
  [[nodiscard]] unsigned max_char_bytes() const noexcept;
  [[nodiscard]] bool is_binary() const noexcept;
  // utf8mb3 and utf8mb4: valid text needs no conversion.
  [[nodiscard]] bool is_utf8() const noexcept;
  // Text of bytes below 0x80 alone needs no conversion.
  [[nodiscard]] bool keeps_ascii() const noexcept;

  // The length of the character that starts the non-empty `text`; 1 for an ill-formed one.
  [[nodiscard]] std::size_t char_bytes(std::string_view text) const noexcept;

  struct Converted {
    char* end;
    // False if the text had bytes that no valid UTF-8 can stand for; they became '?'.
    bool well_formed;
  };
  static constexpr std::size_t utf8_room(std::size_t size) noexcept { return size * 3 + 8; }
  // Converts as the server's CONVERT(… USING utf8mb4) does, into utf8_room(text.size()) bytes at `out`.
  // The result is always valid UTF-8.
  Converted write_utf8(char* out, std::string_view text) const;
  [[nodiscard]] std::string to_utf8(std::string_view text) const;
};

}  // namespace rowtap

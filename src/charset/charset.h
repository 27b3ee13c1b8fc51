#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/server_version.h"

namespace rowtap {

class CodeTable;
struct TableRecipe;

// One of the servers' character sets. Instances live for the whole program and may be used from any thread.
class Charset {
 public:
  // By the server's name in any case; `utf8` is utf8mb3. Null if there is none.
  static const Charset* named(std::string_view name, Flavor flavor);
  // By a collation's name or number. Null if there is none. latin2_czech_cs has a table of its own, so it gives another
  // instance named latin2: compare names, not addresses.
  static const Charset* of_collation(std::string_view name, Flavor flavor);
  static const Charset* of_collation(std::uint32_t id, Flavor flavor);

  [[nodiscard]] std::string_view name() const noexcept { return name_; }
  [[nodiscard]] unsigned max_char_bytes() const noexcept { return max_char_bytes_; }
  [[nodiscard]] bool is_binary() const noexcept { return form_ == Form::kBinary; }
  // utf8mb3 and utf8mb4: valid text needs no conversion.
  [[nodiscard]] bool is_utf8() const noexcept { return form_ == Form::kUtf8; }
  // Text of bytes below 0x80 alone needs no conversion.
  [[nodiscard]] bool keeps_ascii() const noexcept { return form_ <= Form::kTableOverAscii; }

  // The length of the character that starts the non-empty `text`; 1 for an ill-formed one.
  [[nodiscard]] std::size_t char_bytes(std::string_view text) const noexcept;

  struct Converted {
    char* end;
    // False if the text had bytes that no valid UTF-8 can stand for; they became '?'. A well-formed code
    // that the server has no character for becomes '?' as well, but leaves this true.
    bool well_formed;
  };
  static constexpr std::size_t utf8_room(std::size_t size) noexcept { return size * 3 + 8; }
  // Converts as the server's CONVERT(… USING utf8mb4) does, into utf8_room(text.size()) bytes at `out`.
  // The result is always valid UTF-8. `binary` is read as UTF-8. Throws ErrorKind::kUnsupported if the system's iconv
  // lacks the module that this set's table is made from; the Unicode sets, latin1 and ascii need none.
  Converted write_utf8(char* out, std::string_view text) const;
  [[nodiscard]] std::string to_utf8(std::string_view text) const;

 private:
  // Those that keep ASCII come first.
  enum class Form : std::uint8_t { kBinary, kUtf8, kTableOverAscii, kTable, kUcs2, kUtf16, kUtf16Le, kUtf32 };
  struct Registry;

  constexpr Charset(std::string_view name, Form form, unsigned max_char_bytes,
                    const TableRecipe* recipe = nullptr) noexcept
      : name_(name), form_(form), max_char_bytes_(max_char_bytes), recipe_(recipe) {}

  struct WideChar;
  [[nodiscard]] WideChar first_wide_char(std::string_view text) const noexcept;
  Converted write_wide(char* out, std::string_view text) const noexcept;
  [[nodiscard]] const CodeTable& table() const;

  std::string_view name_;
  Form form_;
  unsigned max_char_bytes_;
  const TableRecipe* recipe_;
  // Made at first use and never freed, so that a thread may still convert while the program exits.
  mutable std::atomic<const CodeTable*> table_ = nullptr;
};

}  // namespace rowtap

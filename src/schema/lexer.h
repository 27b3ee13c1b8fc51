#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "schema/statement.h"

namespace rowtap {

struct Token {
  enum class Kind : std::uint8_t {
    kEnd,
    kWord,  // A keyword or a bare name.
    kName,  // Quoted, or next to a dot: never a keyword.
    kString,
    kNumber,
    kBytes,  // x'61', 0x61, b'1100001' or 0b1100001
    kSymbol,
    kUnclosed,  // A quote or comment that runs to the end.
  };

  Kind kind = Kind::kEnd;
  // Without quotes and escapes, and still in the client's character set.
  std::string text;
  // Its place in the statement.
  std::size_t begin = 0;
  std::size_t end = 0;
};

// Splits one statement into tokens as the server does, leaving out comments but not the versioned ones that it runs.
// `sql` and `context` must outlive it.
class Lexer {
 public:
  Lexer(std::string_view sql, const StatementContext& context) noexcept : sql_(sql), context_(context) {}

  Token next();

 private:
  [[nodiscard]] char at(std::size_t ahead) const noexcept;
  [[nodiscard]] std::size_t char_bytes() const noexcept;
  [[nodiscard]] std::size_t digits_at(std::size_t ahead) const noexcept;
  [[nodiscard]] bool is_blank(char c) const noexcept;
  [[nodiscard]] bool is_word_char(char c) const noexcept;
  [[nodiscard]] bool mode(std::uint64_t bit) const noexcept { return (context_.sql_mode & bit) != 0; }

  bool skip_blanks();
  bool skip_comment();
  bool enter_versioned_comment();
  Token read();
  Token quoted(Token::Kind kind, char closer);
  Token word();
  [[nodiscard]] std::size_t number_length() const;

  std::string_view sql_;
  const StatementContext& context_;
  std::size_t position_ = 0;
  // Where the last name ended, and where a name must start because a dot joins it to that one.
  std::size_t name_end_ = std::string_view::npos;
  std::size_t joined_name_start_ = std::string_view::npos;
  bool in_versioned_comment_ = false;
};

}  // namespace rowtap

#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "schema/choices.h"
#include "schema/lexer.h"
#include "schema/schema_edit.h"

namespace rowtap {

// A parser's place among a statement's tokens. What doesn't fit throws ErrorKind::kSchema.
class TokenCursor {
 public:
  // `sql` and `context` must outlive it.
  TokenCursor(std::string_view sql, const StatementContext& context)
      : sql_(sql), lexer_(sql, context), context_(context) {}

  [[nodiscard]] const StatementContext& context() const noexcept { return context_; }
  [[nodiscard]] const ServerVersion& server() const noexcept { return context_.server; }

  const Token& peek(std::size_t ahead = 0) {
    return peeked_ != nullptr && peeked_index_ == position_ + ahead ? *peeked_ : token_at(position_ + ahead);
  }
  // Never moves past the end.
  const Token& take();
  [[nodiscard]] std::size_t position() const noexcept { return position_; }
  void rewind(std::size_t position) noexcept { position_ = position; }

  bool at(const Choices& choices, std::size_t ahead = 0) { return match(choices, ahead) > 0; }
  bool accept(const Choices& choices) {
    const std::size_t count = match(choices, 0);
    position_ += count;
    return count > 0;
  }
  void expect(const Choices& choices);
  bool at_name(std::size_t ahead = 0);
  bool at_end();
  // No token is left to take. Unlike at_end(), a semicolon is one, and an unclosed quote is not.
  bool is_exhausted();
  // At the end, a comma or a closing parenthesis.
  bool at_item_end();
  void expect_end();
  [[noreturn]] void reject();

  // One token, or a group in parentheses with all that it holds.
  void skip();
  void skip_to_item_end();
  void skip_to_end();

  // These return UTF-8.
  std::string name();
  std::string name_or_string();
  // Drops the table and database that older grammars allow in front.
  std::string column_name();
  std::string database_name();
  ObjectName table_name();
  [[nodiscard]] std::string default_database() const;

  std::uint32_t number();
  // A string, number or byte literal, if one is next.
  std::optional<Literal> literal();
  // The server may have read backslashes under another sql_mode than the context's.
  void doubt_escapes() noexcept { doubts_escapes_ = true; }

 private:
  const Token& token_at(std::size_t index);
  // The number of tokens in the first of `choices` that fits, or zero.
  std::size_t match(const Choices& choices, std::size_t ahead) {
    return choices.may_start_with(peek(ahead).text[0]) ? match_phrases(choices.text(), ahead) : 0;
  }
  std::size_t match_phrases(std::string_view choices, std::size_t ahead);
  [[nodiscard]] std::string to_utf8(std::string_view text) const;
  [[nodiscard]] std::string fold(std::string name) const;
  const Charset* introducer();

  std::string_view sql_;
  Lexer lexer_;
  const StatementContext& context_;
  // Read on demand, so that a large INSERT costs no more than its first word.
  std::deque<Token> tokens_;
  // A parser asks about one token many times, and a deque is slow to index.
  const Token* peeked_ = nullptr;
  std::size_t peeked_index_ = 0;
  std::size_t position_ = 0;
  bool doubts_escapes_ = false;
};

// Valid UTF-8 for text in `charset`; null stands for UTF-8.
std::string client_text_to_utf8(std::string_view text, const Charset* charset);

}  // namespace rowtap

#include "schema/token_cursor.h"

#include <algorithm>
#include <charconv>

#include "base/fail.h"
#include "base/utf8.h"
#include "charset/charset.h"
#include "charset/name_case.h"
#include "schema/ascii.h"

namespace rowtap {
namespace {

using Kind = Token::Kind;

std::string_view cut(std::string_view& text, char separator) {
  // Too short for memchr to pay.
  const std::string_view head(text.begin(), std::ranges::find(text, separator));
  text.remove_prefix(std::min(text.size(), head.size() + 1));
  return head;
}

}  // namespace

std::string client_text_to_utf8(std::string_view text, const Charset* charset) {
  if (charset != nullptr && !charset->is_binary() && !charset->is_utf8()) return charset->to_utf8(text);
  return is_utf8(text) ? std::string(text) : Charset::named("utf8mb4", Flavor::kMySql)->to_utf8(text);
}

const Token& TokenCursor::token_at(std::size_t index) {
  while (tokens_.size() <= index) tokens_.push_back(lexer_.next());
  peeked_index_ = index;
  return *(peeked_ = &tokens_[index]);
}

const Token& TokenCursor::take() {
  if (is_exhausted()) reject();
  return tokens_[position_++];
}

std::size_t TokenCursor::match_phrases(std::string_view choices, std::size_t ahead) {
  const Token& first = peek(ahead);
  if ((first.kind != Kind::kWord && first.kind != Kind::kSymbol) || first.text.empty()) return 0;
  const char initial = to_lower(first.text.front());
  while (!choices.empty()) {
    std::string_view phrase = cut(choices, '|');
    if (!phrase.empty() && to_lower(phrase.front()) != initial) continue;
    for (std::size_t count = 0;; ++count) {
      if (phrase.empty()) return count;
      const Token& token = peek(ahead + count);
      if (token.kind != Kind::kWord && token.kind != Kind::kSymbol) break;
      if (!equal_ignoring_case(token.text, cut(phrase, ' '))) break;
    }
  }
  return 0;
}

void TokenCursor::expect(const Choices& choices) {
  if (!accept(choices)) reject();
}

bool TokenCursor::at_name(std::size_t ahead) {
  return peek(ahead).kind == Kind::kWord || peek(ahead).kind == Kind::kName;
}

bool TokenCursor::at_end() { return peek().kind == Kind::kEnd || at(";"); }

bool TokenCursor::is_exhausted() { return peek().kind == Kind::kEnd || peek().kind == Kind::kUnclosed; }

bool TokenCursor::at_item_end() { return at_end() || at(",|)"); }

void TokenCursor::expect_end() {
  while (accept(";")) continue;
  if (!at_end()) reject();
}

void TokenCursor::reject() {
  const Token& token = peek();
  if (token.kind == Kind::kEnd) fail(ErrorKind::kSchema, "it ends too early");
  if (token.kind == Kind::kUnclosed) fail(ErrorKind::kSchema, "a quote or comment is not closed");
  // A literal could be a secret.
  if (!at_name() && token.kind != Kind::kSymbol) fail(ErrorKind::kSchema, "a literal is out of place");
  constexpr std::size_t kLongestName = 192;
  fail(ErrorKind::kSchema, "'{}' is not expected there", to_utf8(token.text.substr(0, kLongestName)));
}

void TokenCursor::skip() {
  std::size_t depth = 0;
  do {
    if (at("(")) {
      ++depth;
    } else if (at(")")) {
      if (depth == 0) reject();
      --depth;
    }
    take();
  } while (depth > 0);
}

void TokenCursor::skip_to_item_end() {
  while (!at_item_end()) skip();
}

void TokenCursor::skip_to_end() {
  while (!at_end()) skip();
}

std::string TokenCursor::to_utf8(std::string_view text) const {
  return client_text_to_utf8(text, context_.client_charset);
}

std::string TokenCursor::fold(std::string name) const {
  return context_.lower_case_table_names.value_or(false) ? lower_name(name) : std::move(name);
}

std::string TokenCursor::name() {
  if (!at_name() || peek().text.empty()) reject();
  return to_utf8(take().text);
}

std::string TokenCursor::name_or_string() { return peek().kind == Kind::kString ? to_utf8(take().text) : name(); }

std::string TokenCursor::column_name() {
  accept(".");
  std::string last = name();
  while (accept(".")) last = name();
  return last;
}

std::string TokenCursor::database_name() { return fold(name()); }

std::string TokenCursor::default_database() const { return fold(context_.default_database); }

ObjectName TokenCursor::table_name() {
  accept(".");
  std::string first = fold(name());
  if (accept(".")) return {std::move(first), fold(name())};
  return {default_database(), std::move(first)};
}

std::uint32_t TokenCursor::number() {
  const std::string& text = peek().text;
  std::uint32_t value = 0;
  // The servers take CHAR(1.5) for CHAR(1).
  if (peek().kind != Kind::kNumber ||
      std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
    reject();
  }
  take();
  return value;
}

// _latin1'…' or N'…'
const Charset* TokenCursor::introducer() {
  if (peek().kind != Kind::kWord || (peek(1).kind != Kind::kString && peek(1).kind != Kind::kBytes)) return nullptr;
  const std::string_view word = peek().text;
  const Charset* charset = nullptr;
  if (word.starts_with('_')) charset = Charset::named(word.substr(1), server().flavor);
  if (at("N")) charset = Charset::named("utf8mb3", server().flavor);
  if (charset != nullptr) take();
  return charset;
}

std::optional<Literal> TokenCursor::literal() {
  if (peek().kind == Kind::kNumber) {
    const std::string& digits = take().text;
    return Literal{Literal::Kind::kNumber, digits, digits};
  }
  const Charset* introduced = introducer();
  std::string bytes;
  bool doubtful = false;
  const Charset* charset = introduced != nullptr ? introduced : context_.client_charset;
  if (peek().kind == Kind::kBytes) {
    bytes = take().text;
    if (introduced == nullptr) return Literal{Literal::Kind::kBytes, bytes, bytes};
  } else if (peek().kind == Kind::kString) {
    while (peek().kind == Kind::kString) {
      const Token& token = take();
      bytes += token.text;
      doubtful |=
          doubts_escapes_ && sql_.substr(token.begin, token.end - token.begin).find('\\') != std::string_view::npos;
    }
  } else {
    return std::nullopt;
  }
  if (charset != nullptr && charset->is_binary()) return Literal{Literal::Kind::kBytes, bytes, bytes, doubtful};
  return Literal{Literal::Kind::kText, client_text_to_utf8(bytes, charset), bytes, doubtful};
}

}  // namespace rowtap

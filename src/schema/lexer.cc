#include "schema/lexer.h"

#include <charconv>
#include <optional>

#include "charset/charset.h"
#include "schema/ascii.h"
#include "schema/sql_mode.h"

namespace rowtap {
namespace {

bool is_high(char c) { return static_cast<unsigned char>(c) >= 0x80; }

// Digits of `bits` bits each, padded on the left to whole bytes.
std::optional<std::string> digits_to_bytes(std::string_view digits, unsigned bits) {
  std::string bytes((digits.size() * bits + 7) / 8, '\0');
  std::size_t bit = digits.size() * bits;
  for (const char& digit : digits) {
    unsigned value = 0;
    if (std::from_chars(&digit, &digit + 1, value, 1 << bits).ec != std::errc()) return std::nullopt;
    bit -= bits;
    char& byte = bytes[bytes.size() - 1 - bit / 8];
    byte = static_cast<char>(static_cast<unsigned char>(byte) | (value << (bit % 8)));
  }
  return bytes;
}

void append_escaped(std::string& text, char c) {
  constexpr std::string_view kLetters = "0btnrZ";
  constexpr std::string_view kMeanings("\0\b\t\n\r\x1a", kLetters.size());
  // These two keep their backslash, for the sake of LIKE.
  if (c == '%' || c == '_') text += '\\';
  const std::size_t index = kLetters.find(c);
  text += index == std::string_view::npos ? c : kMeanings[index];
}

}  // namespace

char Lexer::at(std::size_t ahead) const noexcept {
  return position_ + ahead < sql_.size() ? sql_[position_ + ahead] : '\0';
}

// In gbk, sjis, big5 and their kin the second byte of a character can be a backslash or a backtick.
std::size_t Lexer::char_bytes() const noexcept {
  const Charset* charset = context_.client_charset;
  return charset != nullptr && is_high(at(0)) ? charset->char_bytes(sql_.substr(position_)) : 1;
}

std::size_t Lexer::digits_at(std::size_t ahead) const noexcept {
  std::size_t count = 0;
  while (is_digit(at(ahead + count))) ++count;
  return count;
}

bool Lexer::is_blank(char c) const noexcept {
  if (!is_high(c)) return is_space(c);
  // The single-byte character sets that have a no-break space mostly count it as a space.
  const Charset* charset = context_.client_charset;
  return charset != nullptr && charset->max_char_bytes() == 1 && charset->to_utf8({&c, 1}) == "\u00a0";
}

bool Lexer::is_word_char(char c) const noexcept {
  if (is_high(c)) return !is_blank(c);
  return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'z') || c == '_' || c == '$';
}

// False if a comment is not closed.
bool Lexer::skip_blanks() {
  while (position_ < sql_.size()) {
    const char c = at(0);
    if (is_blank(c)) {
      ++position_;
    } else if (c == '#' || (c == '-' && at(1) == '-' && (static_cast<unsigned char>(at(2)) <= ' ' || at(2) == 0x7f))) {
      position_ = std::min(sql_.find('\n', position_), sql_.size());
    } else if (c == '/' && at(1) == '*') {
      if (!enter_versioned_comment() && !skip_comment()) return false;
    } else if (c == '*' && at(1) == '/' && in_versioned_comment_) {
      in_versioned_comment_ = false;
      position_ += 2;
    } else {
      break;
    }
  }
  return true;
}

bool Lexer::enter_versioned_comment() {
  const ServerVersion& server = context_.server;
  const bool mariadb_only = server.is_mariadb() && at(2) == 'M' && at(3) == '!';
  if (!mariadb_only && at(2) != '!') return false;
  const std::size_t start = mariadb_only ? 4 : 3;
  const std::size_t digits = digits_at(start);
  std::size_t length = digits < 5 ? 0 : 5;
  if (digits > 5 && (server.is_mariadb() || (server.number >= 80034 && is_space(at(start + 6))))) length = 6;
  std::uint32_t version = 0;
  const char* first = sql_.data() + position_ + start;
  std::from_chars(first, first + length, version);
  // MariaDB has the higher numbers but not the syntax of MySQL 5.7 and later.
  const bool mysql_only = server.is_mariadb() && !mariadb_only && version >= 50700 && version <= 99999;
  if (version > server.number || mysql_only) return false;
  position_ += start + length;
  in_versioned_comment_ = true;
  return true;
}

bool Lexer::skip_comment() {
  // A versioned comment that is not run may hold plain ones. MySQL before 8.0 logs them as they are, and a space for
  // the exclamation mark.
  const ServerVersion& server = context_.server;
  const bool was_versioned = server.number < 80000 && at(2) == ' ' && digits_at(3) == 5 && at(3) >= '5';
  const bool nests = at(2) == '!' || was_versioned || (server.is_mariadb() && at(2) == 'M' && at(3) == '!');
  bool nested = false;
  for (position_ += 2; position_ < sql_.size(); ++position_) {
    if (nests && !nested && at(0) == '/' && at(1) == '*') {
      nested = true;
      ++position_;
    } else if (at(0) == '*' && at(1) == '/') {
      ++position_;
      if (!nested) {
        ++position_;
        return true;
      }
      nested = false;
    }
  }
  return false;
}

Token Lexer::quoted(Token::Kind kind, char closer) {
  const bool escapes = kind == Token::Kind::kString && !mode(sql_mode::kNoBackslashEscapes);
  Token token{kind, {}};
  ++position_;
  while (position_ < sql_.size()) {
    if (at(0) == closer) {
      ++position_;
      if (at(0) != closer) return token;
      token.text += closer;
      ++position_;
    } else if (escapes && at(0) == '\\' && position_ + 1 < sql_.size()) {
      append_escaped(token.text, at(1));
      position_ += 2;
    } else {
      const std::size_t size = char_bytes();
      token.text += sql_.substr(position_, size);
      position_ += size;
      // MariaDB takes a backtick that is the second byte of a character for a doubled one, and drops the next byte.
      const bool drops_next = size > 1 && token.text.back() == closer && context_.server.is_mariadb();
      if (drops_next && at(0) != closer && position_ < sql_.size()) ++position_;
    }
  }
  return {Token::Kind::kUnclosed, {}};
}

Token Lexer::word() {
  const std::size_t start = position_;
  while (is_word_char(at(0))) position_ += char_bytes();
  const std::string_view text = sql_.substr(start, position_ - start);
  if (start == joined_name_start_ || (at(0) == '.' && is_word_char(at(1)))) {
    return {Token::Kind::kName, std::string(text)};
  }
  if (text.size() > 2 && (text.starts_with("0x") || text.starts_with("0b"))) {
    if (auto bytes = digits_to_bytes(text.substr(2), text[1] == 'x' ? 4 : 1)) return {Token::Kind::kBytes, *bytes};
  }
  return {Token::Kind::kWord, std::string(text)};
}

// Zero if no number starts here; a name may start with digits.
std::size_t Lexer::number_length() const {
  std::size_t length = digits_at(0);
  const bool has_point = at(length) == '.' && (length > 0 || is_digit(at(1)));
  if (has_point) length += 1 + digits_at(length + 1);
  if (length == 0) return 0;
  if (to_lower(at(length)) == 'e') {
    const std::size_t exponent = length + (at(length + 1) == '+' || at(length + 1) == '-' ? 2 : 1);
    if (is_digit(at(exponent))) return exponent + digits_at(exponent);
  }
  return !has_point && is_word_char(at(length)) ? 0 : length;
}

Token Lexer::read() {
  const char c = at(0);
  if (c == '`' || (c == '"' && mode(sql_mode::kAnsiQuotes))) return quoted(Token::Kind::kName, c);
  if (c == '[' && context_.server.is_mariadb() && mode(sql_mode::kMsSql)) return quoted(Token::Kind::kName, ']');
  if (c == '\'' || c == '"') return quoted(Token::Kind::kString, c);
  if (at(1) == '\'' && (to_lower(c) == 'x' || to_lower(c) == 'b')) {
    ++position_;
    const Token digits = quoted(Token::Kind::kString, '\'');
    const auto bytes = digits_to_bytes(digits.text, to_lower(c) == 'x' ? 4 : 1);
    if (digits.kind == Token::Kind::kUnclosed || !bytes) return {Token::Kind::kUnclosed, {}};
    return {Token::Kind::kBytes, *bytes};
  }
  if (c == '.' && (position_ == name_end_ || !is_digit(at(1)))) {
    joined_name_start_ = ++position_;
    return {Token::Kind::kSymbol, "."};
  }
  if (const std::size_t length = position_ == joined_name_start_ ? 0 : number_length(); length > 0) {
    position_ += length;
    return {Token::Kind::kNumber, std::string(sql_.substr(position_ - length, length))};
  }
  if (is_word_char(c)) return word();
  ++position_;
  return {Token::Kind::kSymbol, std::string(1, c)};
}

Token Lexer::next() {
  if (!skip_blanks()) return {Token::Kind::kUnclosed, {}};
  if (position_ >= sql_.size()) return {};
  const std::size_t begin = position_;
  Token token = read();
  token.begin = begin;
  token.end = position_;
  if (token.kind == Token::Kind::kName) name_end_ = position_;
  return token;
}

}  // namespace rowtap

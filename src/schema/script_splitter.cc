#include "schema/script_splitter.h"

#include <algorithm>

#include "base/words.h"
#include "charset/charset.h"
#include "schema/ascii.h"
#include "schema/sql_mode.h"

namespace rowtap {
namespace {

using Kind = ScriptSplitter::Piece::Kind;

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::size_t kMaxStatementBytes = std::size_t{16} << 20U;
// Enough of a line to tell what it is.
constexpr std::size_t kLineHeadBytes = 1024;
constexpr std::string_view kCreateTable = "CREATE TABLE ";

bool starts_with_word(std::string_view text, std::string_view word) {
  return starts_ignoring_case(text, word) && (text.size() == word.size() || is_space(text[word.size()]));
}

bool starts_line_comment(std::string_view text) { return text.starts_with('#') || starts_with_word(text, "--"); }

bool starts_plain_comment(std::string_view text) {
  return text.starts_with("/*") && !text.starts_with("/*!") && !text.starts_with("/*M!");
}

// What the client prints around a result, and MariaDB's line that puts the client into its sandbox.
bool is_client_line(std::string_view line) {
  for (const std::string_view start : {"+--", "| Table ", "Table\tCreate Table", "****", "Table: ", "1 row in set",
                                       "mysql> ", "MariaDB [", "/*M!999999\\-", "/*!999999\\-"}) {
    if (line.starts_with(start)) return true;
  }
  return false;
}

}  // namespace

std::string_view ScriptSplitter::peek_line() {
  const std::string_view head = source_.ahead(kLineHeadBytes).substr(0, kLineHeadBytes);
  return head.substr(0, head.find('\n'));
}

std::string ScriptSplitter::take_line() {
  Piece line;
  pass_through("\n", line);
  return std::string(without_blanks(line.text));
}

void ScriptSplitter::pass(std::size_t size, Piece& piece) {
  if (piece.kind == Kind::kStatement) {
    piece.text += source_.ahead(size).substr(0, size);
    if (piece.text.size() > kMaxStatementBytes) piece = {.kind = Kind::kTooLong, .line = piece.line};
  }
  source_.skip(size);
}

void ScriptSplitter::pass_through(std::string_view closer, Piece& piece) {
  while (true) {
    const std::string_view text = source_.ahead(closer.size());
    if (const std::size_t found = text.find(closer); found != kNone) return pass(found + closer.size(), piece);
    if (text.size() < closer.size()) return pass(text.size(), piece);
    pass(text.size() - closer.size() + 1, piece);
  }
}

std::size_t ScriptSplitter::char_bytes(std::string_view text) const {
  const Charset* charset = context_.client_charset;
  const bool may_hide_ascii = static_cast<unsigned char>(text[0]) >= 0x80 && charset != nullptr && !charset->is_utf8();
  return may_hide_ascii ? charset->char_bytes(text) : 1;
}

void ScriptSplitter::pass_quoted(Piece& piece) {
  constexpr std::size_t kLongestCharacter = 4;
  const char quote = source_.ahead(1)[0];
  const bool is_name = quote == '`' || (quote == '"' && (context_.sql_mode & sql_mode::kAnsiQuotes) != 0);
  const bool escapes = !is_name && (context_.sql_mode & sql_mode::kNoBackslashEscapes) == 0;
  pass(1, piece);
  while (true) {
    const std::string_view text = source_.ahead(kLongestCharacter);
    if (text.empty()) return;
    const std::size_t limit = text.size() < kLongestCharacter ? text.size() : text.size() - kLongestCharacter + 1;
    std::size_t size = 0;
    while (size < limit) {
      if (text[size] == quote) return pass(size + 1, piece);
      size += escapes && text[size] == '\\' ? 2 : char_bytes(text.substr(size));
    }
    pass(std::min(size, text.size()), piece);
  }
}

bool ScriptSplitter::skip_client_line() {
  const std::string_view line = peek_line();
  if (starts_with_word(line, "DELIMITER")) {
    const std::string_view delimiter = without_blanks(line.substr(std::string_view("DELIMITER").size()));
    if (!delimiter.empty()) delimiter_ = delimiter.substr(0, delimiter.find_first_of(" \t"));
  } else if (!is_client_line(line)) {
    return false;
  }
  take_line();
  return true;
}

// In batch mode the client prints the name, a tab, and the statement with its line breaks escaped.
bool ScriptSplitter::take_tabbed_table(Piece& piece) {
  const std::string_view head = peek_line();
  const std::size_t tab = head.find('\t');
  if (tab == kNone || !head.substr(tab + 1).starts_with(kCreateTable)) return false;
  source_.skip(tab + 1);
  if (peek_line().find("(\\n") == kNone) return false;
  const std::string line = take_line();
  for (std::size_t index = 0; index < line.size(); ++index) {
    char c = line[index];
    if (c == '\\' && index + 1 < line.size()) {
      c = line[++index];
      c = c == 'n' ? '\n' : c == 't' ? '\t' : c == '0' ? '\0' : c;
    }
    piece.text += c;
  }
  return true;
}

void ScriptSplitter::skip_client_prefix() {
  const std::string_view head = peek_line();
  const std::size_t start = head.find(kCreateTable);
  if (start != kNone && (head.starts_with("Create Table: ") || head.starts_with("| "))) source_.skip(start);
}

// SHOW CREATE TABLE prints no delimiter.
bool ScriptSplitter::ends_without_delimiter(const Piece& piece) {
  if (!source_.at_line_start() || !piece.text.starts_with(kCreateTable)) return false;
  const std::string_view line = peek_line();
  return line.starts_with(kCreateTable) || is_client_line(line) ||
         line.find(std::string("\t").append(kCreateTable)) != kNone;
}

void ScriptSplitter::read_statement(Piece& piece) {
  while (!ends_without_delimiter(piece)) {
    const std::string_view text = source_.ahead(delimiter_.size() + 4);
    if (text.empty()) break;
    if (text.starts_with(delimiter_)) {
      source_.skip(delimiter_.size());
      piece.delimited = true;
      return;
    }
    if (text[0] == '\'' || text[0] == '"' || text[0] == '`') {
      pass_quoted(piece);
    } else if (starts_line_comment(text)) {
      pass_through("\n", piece);
    } else if (starts_plain_comment(text)) {
      pass(2, piece);
      pass_through("*/", piece);
    } else {
      pass(char_bytes(text), piece);
    }
  }
  // The right edge of the client's box.
  if (without_blanks(piece.text).ends_with(" |")) piece.text.erase(piece.text.rfind('|'));
}

std::optional<ScriptSplitter::Piece> ScriptSplitter::next() {
  while (true) {
    const std::string_view text = source_.ahead(kLineHeadBytes);
    if (text.empty()) return std::nullopt;
    Piece piece{.line = source_.line()};
    if (is_space(text[0])) {
      source_.skip(1);
    } else if (text.starts_with("--") || text.starts_with('#')) {
      return Piece{.kind = Kind::kComment, .text = take_line(), .line = piece.line};
    } else if (starts_plain_comment(text)) {
      source_.skip(2);
      pass_through("*/", piece);
    } else if (!skip_client_line()) {
      if (take_tabbed_table(piece)) return piece;
      skip_client_prefix();
      const std::string_view head = peek_line();
      if (starts_with_word(head, "INSERT") || starts_with_word(head, "REPLACE")) piece.kind = Kind::kRows;
      read_statement(piece);
      return piece;
    }
  }
}

}  // namespace rowtap

#include "format/sql/text.h"

#include <algorithm>

#include "base/hex.h"
#include "base/utf8.h"
#include "base/words.h"

namespace rowtap::sql {
namespace {

bool is_plain_char(char32_t code) noexcept {
  const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool moves_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return !is_control && !moves_text && !is_surrogate(code) && code != '\\';
}

}  // namespace

bool is_plain(std::string_view text) noexcept {
  for (;;) {
    const auto is_odd = [](char byte) { return byte < ' ' || byte > '~' || byte == '\\'; };
    text.remove_prefix(static_cast<std::size_t>(std::find_if(text.begin(), text.end(), is_odd) - text.begin()));
    if (text.empty()) return true;
    const Utf8Char first = first_utf8_char(text);
    if (first.bytes == 0 || !is_plain_char(first.code)) return false;
    text.remove_prefix(first.bytes);
  }
}

void append_hex(Buffer& out, std::string_view bytes) {
  out.append("x'");
  char* end = write_hex(out.reserve(2 * bytes.size() + 1), bytes);
  *end++ = '\'';
  out.commit(end);
}

void append_quoted(Buffer& out, std::string_view text) {
  out.push_back('\'');
  for (std::size_t quote = text.find('\''); quote != std::string_view::npos; quote = text.find('\'')) {
    out.append(text.substr(0, quote + 1));
    out.push_back('\'');
    text.remove_prefix(quote + 1);
  }
  out.append(text);
  out.push_back('\'');
}

void append_bytes(Buffer& out, std::string_view bytes) {
  if (is_plain(bytes)) return append_quoted(out, bytes);
  append_hex(out, bytes);
}

void append_utf8(Buffer& out, std::string_view text) {
  if (is_plain(text)) return append_quoted(out, text);
  out.append("_utf8mb4 ");
  append_hex(out, text);
  append_hint(out, text);
}

void append_hint(Buffer& out, std::string_view text) {
  constexpr std::size_t kMostChars = 60;
  if (text.empty()) return;
  out.append(" /* ");
  for (std::size_t count = 0; count < kMostChars && !text.empty(); ++count) {
    const Utf8Char first = first_utf8_char(text);
    // Some clients see quotes, delimiters and other comments inside a comment too.
    const bool is_shown = first.bytes != 0 && is_plain_char(first.code) &&
                          std::string_view("*/'\"`;#$").find(text.front()) == std::string_view::npos &&
                          !text.starts_with("--");
    out.append(is_shown ? text.substr(0, first.bytes) : ".");
    text.remove_prefix(std::max<std::size_t>(first.bytes, 1));
  }
  out.append(text.empty() ? " */" : "... */");
}

void append_comment(Buffer& out, std::string_view text) {
  out.append("-- ");
  out.append(printable(text));
  // A client that keeps comments may take a last semicolon for the end of a statement.
  out.append(text.ends_with(';') ? " .\n" : "\n");
}

// To a client in GBK or Shift JIS, a backtick can be the second byte of a character. A double quote can't.
std::string identifier(std::string_view name) {
  if (is_ascii(name)) return quoted_name(name);
  std::string quoted = "\"";
  for (const char byte : name) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

void append_prepared(Buffer& out, std::string_view statement) {
  out.append("SET @rowtap_sql = ");
  append_utf8(out, statement);
  out.append(";\nPREPARE rowtap FROM @rowtap_sql;\nEXECUTE rowtap;\n");
}

}  // namespace rowtap::sql

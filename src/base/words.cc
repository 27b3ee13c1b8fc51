#include "base/words.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/utf8.h"

namespace rowtap {
namespace {

// The size of the character that starts `text`, or zero if it is a control code or not UTF-8.
std::size_t printable_size(std::string_view text) {
  const auto [code, size] = first_utf8_char(text);
  const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool reorders_text = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return is_control || is_surrogate(code) || reorders_text ? 0 : size;
}

}  // namespace

std::string option_spelling(std::string_view text) {
  std::string spelling(text);
  for (char& letter : spelling) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
    if (letter == '_') letter = '-';
  }
  return spelling;
}

std::string_view without_blanks(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n\v\f";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::vector<std::string_view> split_at(char separator, std::string_view text) {
  std::vector<std::string_view> parts;
  for (;;) {
    const std::size_t end = text.find(separator);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t size = printable_size(text);
    if (size == 0) shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    shown += text.substr(0, size);
    text.remove_prefix(std::max(size, std::size_t{1}));
  }
  return shown;
}

std::string quoted_name(std::string_view name) {
  std::string quoted = "`";
  for (const char letter : name) quoted.append(letter == '`' ? 2 : 1, letter);
  return quoted + '`';
}

}  // namespace rowtap

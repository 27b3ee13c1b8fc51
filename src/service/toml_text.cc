#include "service/toml_text.h"

#include <fmt/format.h>

#include <algorithm>

namespace rowtap {

std::string toml_text(std::string_view text) {
  std::string literal;
  for (std::size_t i = 0; i < text.size(); ++i) literal.append(text.substr(i).starts_with("${") ? "$" : "") += text[i];
  const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 0x7f; };
  if (literal.find('\\') != std::string::npos && literal.find('\'') == std::string::npos &&
      std::ranges::none_of(literal, is_control)) {
    return '\'' + literal + '\'';
  }
  std::string escaped;
  for (const char letter : literal) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += is_control(letter) ? fmt::format("\\u{:04x}", int{letter}) : std::string(1, letter);
  }
  return '"' + escaped + '"';
}

}  // namespace rowtap

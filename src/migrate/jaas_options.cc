#include "migrate/jaas_options.h"

#include <optional>

#include "base/words.h"

namespace rowtap {
namespace {

bool take_sign(std::string_view& text, char sign) {
  text = without_blanks(text);
  const bool is_there = text.starts_with(sign);
  text.remove_prefix(is_there ? 1 : 0);
  return is_there;
}

std::optional<std::string> take_word(std::string_view& text) {
  text = without_blanks(text);
  if (!text.starts_with('"') && !text.starts_with('\'')) {
    const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n=;"));
    text.remove_prefix(word.size());
    return word.empty() ? std::nullopt : std::optional<std::string>(word);
  }
  std::string word;
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == text.front()) {
      text.remove_prefix(i + 1);
      return word;
    }
    if (text[i] == '\\' && (++i == text.size() || std::string_view("\\\"'").find(text[i]) == std::string_view::npos)) {
      break;
    }
    word += text[i];
  }
  return std::nullopt;
}

}  // namespace

std::map<std::string, std::string> parse_jaas_options(std::string_view text) {
  const std::optional<std::string> login_module = take_word(text);
  const std::optional<std::string> control_flag = take_word(text);
  if (!login_module || !control_flag) return {};
  std::map<std::string, std::string> options;
  while (!take_sign(text, ';')) {
    const std::optional<std::string> name = take_word(text);
    const std::optional<std::string> value = take_sign(text, '=') ? take_word(text) : std::nullopt;
    if (!name || !value) return {};
    options[*name] = *value;
  }
  return options;
}

}  // namespace rowtap

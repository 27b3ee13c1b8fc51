#include "migrate/properties.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

#include "base/fail.h"
#include "base/utf8.h"

namespace rowtap {
namespace {

constexpr std::string_view kBlanks = " \t\f";

void skip_blanks(std::string_view& text) { text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size())); }

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  return line;
}

std::string utf8_of(std::u16string_view units) {
  const auto is_low = [](char32_t unit) { return unit >> 10 == 0xdc00 >> 10; };
  std::string text;
  for (std::size_t i = 0; i < units.size(); ++i) {
    char32_t code = units[i];
    if (is_surrogate(code)) {
      const bool is_pair = !is_low(code) && i + 1 < units.size() && is_low(units[i + 1]);
      code = is_pair ? 0x10000 + ((code & 0x3ff) << 10 | (units[++i] & 0x3ffU)) : U'?';
    }
    std::array<char, 4> bytes{};
    text.append(bytes.data(), write_utf8_char(bytes.data(), code));
  }
  return text;
}

std::string unescaped(std::string_view text, std::string_view path, std::size_t line) {
  std::u16string units;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_escape = text[i] == '\\' && i + 1 < text.size();
    if (is_escape) ++i;
    std::uint16_t unit = static_cast<unsigned char>(text[i]);
    if (is_escape && unit == 'u') {
      const std::string_view digits = text.substr(i + 1, 4);
      if (std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr - digits.data() != 4) {
        fail(ErrorKind::kUsage, R"({}:{}: \u lacks its four hex digits, so Java refuses this file too; write \ as \\)",
             path, line);
      }
      i += digits.size();
    } else if (const std::size_t control = std::string_view("tnrf").find(text[i]);
               is_escape && control != std::string_view::npos) {
      unit = std::u16string_view(u"\t\n\r\f")[control];
    }
    units += static_cast<char16_t>(unit);
  }
  return utf8_of(units);
}

void add_entry(Properties& properties, std::string_view entry, std::string_view path, std::size_t line) {
  std::size_t key_size = 0;
  while (key_size < entry.size() && std::string_view("=: \t\f").find(entry[key_size]) == std::string_view::npos) {
    key_size += entry[key_size] == '\\' ? 2 : 1;
  }
  const std::string_view key = entry.substr(0, key_size);
  std::string_view value = entry.substr(key.size());
  skip_blanks(value);
  if (value.starts_with('=') || value.starts_with(':')) value.remove_prefix(1);
  skip_blanks(value);
  properties[unescaped(key, path, line)] = {unescaped(value, path, line), line, !is_ascii(entry)};
}

}  // namespace

Properties parse_properties(std::string_view bytes, std::string_view path) {
  Properties properties;
  std::string entry;
  std::size_t first_line = 0;
  for (std::size_t number = 1; !bytes.empty(); ++number) {
    std::string_view line = take_line(bytes);
    skip_blanks(line);
    if (entry.empty()) {
      // A comment is never continued, which matters as the last byte of a GBK character can be a backslash.
      if (line.empty() || line.starts_with('#') || line.starts_with('!')) continue;
      first_line = number;
    }
    const std::size_t last_backslashes = line.size() - (line.find_last_not_of('\\') + 1);
    const bool goes_on = last_backslashes % 2 == 1;
    entry += line.substr(0, line.size() - (goes_on ? 1 : 0));
    if (goes_on && !bytes.empty()) continue;
    add_entry(properties, entry, path, first_line);
    entry.clear();
  }
  return properties;
}

}  // namespace rowtap

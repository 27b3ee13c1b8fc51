#pragma once

#include <string>
#include <string_view>

namespace rowtap {

// The pattern of a TableFilter that matches this table alone.
inline std::string literal_pattern(std::string_view database, std::string_view table) {
  const auto escaped = [](std::string_view name) {
    std::string part;
    for (const char letter : name) {
      if (std::string_view("\\*,. ").find(letter) != std::string_view::npos) part += '\\';
      part += letter;
    }
    return part;
  };
  return escaped(database) + '.' + escaped(table);
}

}  // namespace rowtap

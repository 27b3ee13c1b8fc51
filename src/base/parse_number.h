#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace rowtap {

// Nothing unless the whole text is a number that fits.
template <typename Number>
std::optional<Number> parse_number(std::string_view text, int base = 10) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace rowtap

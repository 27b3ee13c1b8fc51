#include "binlog/position.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/parse_number.h"

namespace rowtap {

std::optional<LogName> LogName::parse(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return std::nullopt;
  const auto number = parse_number<std::uint64_t>(name.substr(dot + 1));
  if (!number) return std::nullopt;
  return LogName{std::string(name.substr(0, dot)), *number};
}

std::string LogName::to_string() const { return fmt::format("{}.{:06}", stem, number); }

std::strong_ordering compare_log_names(std::string_view left, std::string_view right) {
  // A stream asks for every event, mostly about names that differ only in their last digits.
  if (left.size() == right.size()) {
    const auto [in_left, in_right] = std::ranges::mismatch(left, right);
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    if (std::all_of(in_left, left.end(), is_digit) && std::all_of(in_right, right.end(), is_digit))
      return left <=> right;
  }
  // The stem comes second, since it changes with the host's name while the index goes on.
  const auto key = [](std::string_view name) {
    const auto parsed = LogName::parse(name);
    return std::pair(parsed ? parsed->number : 0, name);
  };
  return key(left) <=> key(right);
}

std::string Position::to_string() const { return fmt::format("{}:{}", file, offset); }

}  // namespace rowtap

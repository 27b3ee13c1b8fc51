#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rowtap {

// Every binlog file starts with four magic bytes.
inline constexpr std::uint64_t kFirstEventOffset = 4;

// A name such as binlog.000007, taken apart.
struct LogName {
  std::string stem;
  std::uint64_t number = 0;

  static std::optional<LogName> parse(std::string_view name);
  [[nodiscard]] std::string to_string() const;

  auto operator<=>(const LogName&) const = default;
};

// Orders by number, which outgrows its six digits; names without one come by their text.
std::strong_ordering compare_log_names(std::string_view left, std::string_view right);

// A place in one server's binlog. Positions on different servers don't compare.
struct Position {
  std::string file;
  std::uint64_t offset = kFirstEventOffset;

  [[nodiscard]] std::string to_string() const;

  bool operator==(const Position&) const = default;
  std::strong_ordering operator<=>(const Position& other) const {
    return file == other.file ? offset <=> other.offset : compare_log_names(file, other.file);
  }
};

}  // namespace rowtap

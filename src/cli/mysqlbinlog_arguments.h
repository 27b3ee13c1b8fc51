#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/warnings.h"

namespace rowtap::cli {

// A command line and option files, read by the rules of MySQL's client programs. CLI11 can't follow them: values stuck
// to letters, optional values, the prefixes loose-, skip- and enable-, and the last of several values counting.
// Mistakes throw ErrorKind::kUsage; no message shows a value.
class MysqlbinlogArguments {
 public:
  MysqlbinlogArguments(std::span<char* const> words, const Warnings& warnings);

  // Flags go by their long names.
  [[nodiscard]] bool has(std::string_view flag) const { return values_.contains(flag); }
  [[nodiscard]] std::vector<std::string> all(std::string_view flag) const;
  [[nodiscard]] std::optional<std::string> text(std::string_view flag) const;
  [[nodiscard]] bool is_on(std::string_view flag, bool otherwise = false) const;
  // With K, M, G… for powers of 1024. A number outside the limits becomes the nearer one, with a warning.
  [[nodiscard]] std::optional<std::uint64_t> number(std::string_view flag, std::uint64_t lowest,
                                                    std::uint64_t highest) const;
  // The index of the one choice that the value is, or begins, in any case.
  [[nodiscard]] std::optional<std::size_t> choice(std::string_view flag,
                                                  const std::vector<std::string_view>& choices) const;

  [[nodiscard]] const std::vector<std::string>& logs() const noexcept { return logs_; }

  // A line for each flag.
  static std::string describe_flags();

 private:
  // Each takes what it uses from the front of `words`.
  void read_option_files(std::span<char* const>& words);
  void read_letters(char* word, std::span<char* const>& words);
  void read_long(std::string name, std::optional<std::string> value, const std::string& place,
                 std::span<char* const>& words);

  const Warnings* warnings_;
  // An optional value that was left out is nothing.
  std::map<std::string_view, std::vector<std::optional<std::string>>> values_;
  std::vector<std::string> logs_;
};

}  // namespace rowtap::cli

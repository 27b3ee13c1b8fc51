#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

namespace rowtap::cli {

// A flag or an argument, as the man page and the shells' completion see it.
struct FlagInfo {
  enum class Takes : std::uint8_t { kNothing, kText, kFile, kDirectory, kChoice };

  // `--source` and `-p`, each of which may be empty. An argument has neither.
  std::string name;
  std::string letter;
  // Empty if it takes no value.
  std::string value_name;
  std::string help;
  std::vector<std::string> choices;
  bool repeats = false;
  bool is_required = false;

  [[nodiscard]] bool is_argument() const noexcept { return name.empty() && letter.empty(); }
  // The value's name tells: FILE, CONFIG and DUMP.sql are files, and a name that ends in DIR is a directory.
  [[nodiscard]] Takes takes() const;
};

struct CommandInfo {
  // Whole, as in `rowtap pipe pause`.
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::vector<FlagInfo> flags;

  [[nodiscard]] std::string last_word() const { return name.substr(name.rfind(' ') + 1); }
};

// `rowtap` itself comes first, and a group before its commands.
using CommandList = std::deque<CommandInfo>;

std::vector<const CommandInfo*> commands_under(const CommandInfo& group, const CommandList& commands);

// What each --help opens with.
std::string help_opening(const std::string& summary, const std::vector<std::string>& examples);

}  // namespace rowtap::cli

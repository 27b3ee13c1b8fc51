#include "cli/command_info.h"

namespace rowtap::cli {

FlagInfo::Takes FlagInfo::takes() const {
  if (!choices.empty()) return Takes::kChoice;
  if (value_name.empty()) return Takes::kNothing;
  if (value_name == "FILE" || value_name == "CONFIG" || value_name == "DUMP.sql") return Takes::kFile;
  return value_name.ends_with("DIR") ? Takes::kDirectory : Takes::kText;
}

std::vector<const CommandInfo*> commands_under(const CommandInfo& group, const CommandList& commands) {
  std::vector<const CommandInfo*> found;
  for (const CommandInfo& command : commands) {
    if (command.name == group.name + ' ' + command.last_word()) found.push_back(&command);
  }
  return found;
}

std::string help_opening(const std::string& summary, const std::vector<std::string>& examples) {
  std::string text = summary + "\n\nExamples:\n";
  for (const std::string& example : examples) text.append("  ").append(example) += '\n';
  return text;
}

}  // namespace rowtap::cli

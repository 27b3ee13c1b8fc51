#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/command_info.h"

// CLI11 is slow to compile, so flags.cc alone includes it.
namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace rowtap::cli {

// The flags of one command. Each target must outlive Program::run, and keeps its value if the flag is not given.
class Flags {
 public:
  Flags(CLI::App& command, CommandInfo& info) noexcept : command_(&command), info_(&info) {}

  void text(const std::string& names, std::string& target, const std::string& value_name, const std::string& help);
  // For a flag that narrows a choice, which an unset variable in a script would widen to everything.
  void filled_text(const std::string& names, std::string& target, const std::string& value_name,
                   const std::string& help);
  void required_text(const std::string& names, std::string& target, const std::string& value_name,
                     const std::string& help);
  void choice(const std::string& names, std::string& target, const std::vector<std::string>& choices,
              const std::string& help);
  void number(const std::string& names, std::uint32_t& target, const std::string& help);
  // A flag that may be repeated.
  void list(const std::string& names, std::vector<std::string>& target, const std::string& value_name,
            const std::string& help);
  void toggle(const std::string& names, bool& target, const std::string& help);
  // Arguments without a flag.
  void arguments(const std::string& name, std::vector<std::string>& target, const std::string& help,
                 bool required = true);
  void argument(const std::string& name, std::string& target, bool required, const std::string& help);
  void chosen_argument(const std::string& name, std::string& target, const std::vector<std::string>& choices,
                       const std::string& help);
  // For the man page and completion alone, where a command reads its own flags. `names` are as above.
  void describe(const std::string& names, FlagInfo flag);

 private:
  CLI::App* command_;
  CommandInfo* info_;
};

class Program {
 public:
  Program(const std::string& summary, const std::vector<std::string>& examples);
  ~Program();

  // `run` returns the exit status, or throws. `examples` are lines that open the command's help.
  Flags add_command(const std::string& name, const std::string& summary, const std::vector<std::string>& examples,
                    std::function<int()> run);
  // Commands that are then added as `NAME VERB` belong to it.
  void add_group(const std::string& name, const std::string& summary, const std::vector<std::string>& examples);

  [[nodiscard]] const CommandList& commands() const noexcept { return commands_; }

  // Wrong usage throws ErrorKind::kUsage.
  int run(int argc, char** argv);

 private:
  std::unique_ptr<CLI::App> app_;
  std::vector<std::pair<CLI::App*, std::function<int()>>> runners_;
  CommandList commands_;
};

}  // namespace rowtap::cli

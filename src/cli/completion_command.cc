#include "cli/completion_command.h"

#include <memory>

#include "cli/completion_scripts.h"
#include "cli/print_stream.h"

namespace rowtap::cli {

void add_completion_command(Program& program) {
  const auto shell = std::make_shared<std::string>();
  Flags command = program.add_command(
      "completion", "Print a script that completes commands and flags in a shell",
      {"source <(rowtap completion bash)", "rowtap completion fish > ~/.config/fish/completions/rowtap.fish"},
      [shell, &program] {
        const auto script_of = *shell == "bash" ? bash_completion : *shell == "zsh" ? zsh_completion : fish_completion;
        print_text(script_of(program.commands()));
        return 0;
      });
  command.chosen_argument("SHELL", *shell, {"bash", "zsh", "fish"}, "The shell");
}

}  // namespace rowtap::cli

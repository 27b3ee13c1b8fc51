#include "cli/completion_scripts.h"

#include <fmt/format.h>

#include <algorithm>

namespace rowtap::cli {
namespace {

using Takes = FlagInfo::Takes;

std::string with_backslashes(std::string_view text, std::string_view before) {
  std::string escaped;
  for (const char letter : text) {
    if (before.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string zsh_word(std::string_view text) { return fmt::format("\"{}\"", with_backslashes(text, "\\\"$`")); }

std::string fish_word(std::string_view text) { return fmt::format("'{}'", with_backslashes(text, "\\'")); }

// A command that fills COMPREPLY.
std::string bash_offer(const FlagInfo& flag) {
  if (flag.takes() == Takes::kChoice) return fmt::format("_rowtap_offer -W '{}'", fmt::join(flag.choices, " "));
  if (flag.takes() == Takes::kFile) return "_rowtap_offer -f";
  return flag.takes() == Takes::kDirectory ? "_rowtap_offer -d" : ":";
}

std::string bash_case(const CommandInfo& command, const CommandList& commands) {
  std::string names = "--help";
  std::string values;
  std::string otherwise;
  for (const FlagInfo& flag : command.flags) {
    if (flag.is_argument()) {
      otherwise = bash_offer(flag);
      continue;
    }
    names.append(" ") += flag.name;
    if (flag.takes() == Takes::kNothing) continue;
    values += fmt::format("        {}{}{}:*) {} ;;\n", flag.letter, flag.letter.empty() ? "" : ":* | ", flag.name,
                          bash_offer(flag));
  }
  std::vector<std::string> verbs;
  for (const CommandInfo* verb : commands_under(command, commands)) verbs.push_back(verb->last_word());
  if (!verbs.empty()) otherwise = bash_offer({.choices = verbs});
  if (otherwise.empty()) otherwise = bash_offer({.choices = {names}});
  return fmt::format(
      "    '{}')\n      case $previous:$current in\n{}        *:-*) _rowtap_offer -W '{}' ;;\n        *) {} ;;\n"
      "      esac ;;\n",
      command.name, values, names, otherwise);
}

std::string zsh_function_name(std::string name) {
  std::ranges::replace(name, ' ', '_');
  return '_' + name;
}

// `:MESSAGE:ACTION`
std::string zsh_value(const FlagInfo& flag) {
  if (flag.takes() == Takes::kNothing) return {};
  std::string action = " ";
  if (flag.takes() == Takes::kChoice) action = fmt::format("({})", fmt::join(flag.choices, " "));
  if (flag.takes() == Takes::kFile) action = "_files";
  if (flag.takes() == Takes::kDirectory) action = "_files -/";
  return fmt::format(":{}:{}", with_backslashes(flag.value_name, ":"), action);
}

std::string zsh_function(const CommandInfo& command, const CommandList& commands) {
  std::vector<std::string> specs{zsh_word("--help[Show examples and flags]")};
  for (const FlagInfo& flag : command.flags) {
    const std::string_view star = flag.repeats ? "*" : "";
    if (flag.is_argument()) specs.push_back(zsh_word(fmt::format("{}{}", star, zsh_value(flag))));
    for (const std::string& name : {flag.name, flag.letter}) {
      if (name.empty()) continue;
      const std::string_view joint = flag.takes() == Takes::kNothing ? "" : name == flag.name ? "=" : "+";
      specs.push_back(
          zsh_word(fmt::format("{}{}{}[{}]{}", star, name, joint, with_backslashes(flag.help, "[]"), zsh_value(flag))));
    }
  }
  std::string verbs;
  for (const CommandInfo* verb : commands_under(command, commands)) {
    verbs += fmt::format("    {}\n", zsh_word(verb->last_word() + ':' + verb->summary));
  }
  const std::string name = zsh_function_name(command.name);
  if (verbs.empty()) return fmt::format("{}() {{\n  _arguments {}\n}}\n\n", name, fmt::join(specs, " \\\n    "));
  return fmt::format(R"({0}() {{
  local context state state_descr line verbs=(
{1}  )
  local -A opt_args
  _arguments {2} '1: :->verb' '*:: :->rest' && return
  case $state in
    verb) _describe command verbs ;;
    rest) (( $+functions[{0}_$words[1]] )) && {0}_$words[1] ;;
  esac
}}

)",
                     name, verbs, fmt::join(specs, " "));
}

std::string fish_value(const FlagInfo& flag) {
  const std::string_view needed = flag.is_argument() ? "" : " -r";
  if (flag.takes() == Takes::kNothing) return {};
  if (flag.takes() == Takes::kFile) return fmt::format("{} -F", needed);
  if (flag.takes() == Takes::kDirectory) return fmt::format("{} -f -a '(__fish_complete_directories)'", needed);
  if (flag.takes() == Takes::kChoice) return fmt::format("{} -f -a '{}'", needed, fmt::join(flag.choices, " "));
  return fmt::format("{} -f", needed);
}

std::vector<std::string> quoted_names(const CommandList& commands) {
  std::vector<std::string> names;
  for (const CommandInfo& command : commands) names.push_back(fmt::format("'{}'", command.name));
  return names;
}

}  // namespace

std::string bash_completion(const CommandList& commands) {
  std::string cases;
  for (const CommandInfo& command : commands) cases += bash_case(command, commands);
  return fmt::format(R"script(# Printed by `rowtap completion bash`.

_rowtap_offer() {{
  [[ $1 == -W ]] || compopt -o filenames 2>/dev/null
  mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}}

_rowtap() {{
  local current=$2 previous=$3 command=rowtap word
  # bash makes three words of --flag=value.
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$command $word" in
      {}) command+=" $word" ;;
      *) break ;;
    esac
  done
  COMPREPLY=()
  case $command in
{}  esac
}}

complete -F _rowtap rowtap
)script",
                     fmt::join(quoted_names(commands), " | "), cases);
}

std::string zsh_completion(const CommandList& commands) {
  std::string script = "#compdef rowtap\n# Printed by `rowtap completion zsh`.\n\n";
  for (const CommandInfo& command : commands) script += zsh_function(command, commands);
  // Loaded from $fpath, the file is the function's first call; sourced, it has yet to be registered.
  return script + "if [[ $funcstack[1] == _rowtap ]]; then _rowtap \"$@\"; else compdef _rowtap rowtap; fi\n";
}

std::string fish_completion(const CommandList& commands) {
  std::string script = fmt::format(R"script(# Printed by `rowtap completion fish`.

function __rowtap_is
    set -l name rowtap
    for word in (commandline -opc)[2..]
        contains -- "$name $word" {}; or break
        set name "$name $word"
    end
    test "$name" = "$argv"
end

complete -c rowtap -f -l help -d 'Show examples and flags'
complete -c rowtap -f
)script",
                                   fmt::join(quoted_names(commands), " "));
  for (const CommandInfo& command : commands) {
    const std::string lead = fmt::format("complete -c rowtap -n '__rowtap_is {}'", command.name);
    for (const CommandInfo* verb : commands_under(command, commands)) {
      script += fmt::format("{} -a {} -d {}\n", lead, verb->last_word(), fish_word(verb->summary));
    }
    for (const FlagInfo& flag : command.flags) {
      script += lead;
      if (!flag.name.empty()) script.append(" -l ") += flag.name.substr(2);
      if (!flag.letter.empty()) script.append(" -s ") += flag.letter.substr(1);
      script += fmt::format("{} -d {}\n", fish_value(flag), fish_word(flag.help));
    }
  }
  return script;
}

}  // namespace rowtap::cli

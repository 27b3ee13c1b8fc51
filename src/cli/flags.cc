#include "cli/flags.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/words.h"
#include "rowtap/error.h"

namespace rowtap::cli {
namespace {

// CLI11 quotes what it can't place, which may be a URL or a password; only a flag's name is safe to repeat.
std::string describe_extras(const std::vector<std::string>& extras) {
  for (const std::string& extra : extras) {
    if (extra.starts_with("--")) return "unknown flag " + extra.substr(0, extra.find_first_of("=: "));
    if (extra.starts_with("-")) return "unknown flag " + extra.substr(0, 2);
  }
  return "an argument is not expected (a server's URL goes after --source)";
}

CLI::App* add_described(CLI::App& parent, const std::string& name, const std::string& summary,
                        const std::vector<std::string>& examples) {
  CLI::App* command = parent.add_subcommand(name, summary);
  // The list of commands shows the summary alone.
  command->preparse_callback([command, summary, examples](std::size_t /*arguments*/) {
    command->description(help_opening(summary, examples));
  });
  return command;
}

// `rowtap`, then each command that the arguments have named.
std::vector<const CLI::App*> chosen_commands(const CLI::App& program) {
  std::vector<const CLI::App*> chosen{&program};
  while (!chosen.back()->get_subcommands().empty()) chosen.push_back(chosen.back()->get_subcommands().front());
  return chosen;
}

}  // namespace

void Flags::text(const std::string& names, std::string& target, const std::string& value_name,
                 const std::string& help) {
  describe(names, {.value_name = value_name, .help = help});
  command_->add_option(names, target, help)->option_text(value_name);
}

void Flags::filled_text(const std::string& names, std::string& target, const std::string& value_name,
                        const std::string& help) {
  describe(names, {.value_name = value_name, .help = help});
  command_->add_option(names, target, help)->option_text(value_name)->check([](const std::string& value) {
    return std::string(value.empty() ? "it is empty; give a value, or leave the flag out" : "");
  });
}

void Flags::required_text(const std::string& names, std::string& target, const std::string& value_name,
                          const std::string& help) {
  describe(names, {.value_name = value_name, .help = help, .is_required = true});
  command_->add_option(names, target, help)->option_text(value_name)->required();
}

void Flags::choice(const std::string& names, std::string& target, const std::vector<std::string>& choices,
                   const std::string& help) {
  describe(names, {.value_name = CLI::detail::join(choices, "|"), .help = help, .choices = choices});
  command_->add_option(names, target, help)
      ->check(CLI::IsMember(choices))
      ->option_text(CLI::detail::join(choices, "|"));
}

void Flags::number(const std::string& names, std::uint32_t& target, const std::string& help) {
  describe(names, {.value_name = "N", .help = help});
  command_->add_option(names, target, help)->option_text("N");
}

void Flags::list(const std::string& names, std::vector<std::string>& target, const std::string& value_name,
                 const std::string& help) {
  describe(names, {.value_name = value_name, .help = help, .repeats = true});
  command_->add_option(names, target, help)->option_text(value_name)->allow_extra_args(false);
}

void Flags::toggle(const std::string& names, bool& target, const std::string& help) {
  describe(names, {.help = help});
  command_->add_flag(names, target, help)->disable_flag_override();
}

void Flags::arguments(const std::string& name, std::vector<std::string>& target, const std::string& help,
                      bool required) {
  describe({}, {.value_name = name, .help = help, .repeats = true, .is_required = required});
  command_->add_option(name, target, help)->required(required)->option_text("...");
}

void Flags::argument(const std::string& name, std::string& target, bool required, const std::string& help) {
  describe({}, {.value_name = name, .help = help, .is_required = required});
  command_->add_option(name, target, help)->required(required)->option_text(" ");
}

void Flags::chosen_argument(const std::string& name, std::string& target, const std::vector<std::string>& choices,
                            const std::string& help) {
  const std::string all = CLI::detail::join(choices, "|");
  describe({}, {.value_name = all, .help = help, .choices = choices, .is_required = true});
  command_->add_option(name, target, help)->required()->check(CLI::IsMember(choices))->option_text(all);
}

void Flags::describe(const std::string& names, FlagInfo flag) {
  for (const std::string_view name : split_at(',', names)) (name.starts_with("--") ? flag.name : flag.letter) = name;
  info_->flags.push_back(std::move(flag));
}

Program::Program(const std::string& summary, const std::vector<std::string>& examples)
    : app_(std::make_unique<CLI::App>(help_opening(summary, examples), "rowtap")),
      commands_{{"rowtap", summary, examples, {{.name = "--version", .help = "Print the version"}}}} {
  app_->set_version_flag("--version", "rowtap " ROWTAP_VERSION);
  app_->require_subcommand(0, 1);
  app_->get_formatter()->column_width(38);
}

Program::~Program() = default;

Flags Program::add_command(const std::string& name, const std::string& summary,
                           const std::vector<std::string>& examples, std::function<int()> run) {
  const std::size_t space = name.find(' ');
  CLI::App* command = space == std::string::npos ? add_described(*app_, name, summary, examples)
                                                 : add_described(*app_->get_subcommand(name.substr(0, space)),
                                                                 name.substr(space + 1), summary, examples);
  runners_.emplace_back(command, std::move(run));
  commands_.push_back({"rowtap " + name, summary, examples});
  return {*command, commands_.back()};
}

void Program::add_group(const std::string& name, const std::string& summary, const std::vector<std::string>& examples) {
  add_described(*app_, name, summary, examples);
  commands_.push_back({"rowtap " + name, summary, examples});
}

int Program::run(int argc, char** argv) {
  const auto wrong_usage = [this](const std::string& problem) {
    std::string command;
    for (const CLI::App* chosen : chosen_commands(*app_)) command += chosen->get_name() + " ";
    return Error(ErrorKind::kUsage, problem + "; see " + command + "--help");
  };
  try {
    app_->parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    return app_->exit(help_or_version);
  } catch (const CLI::ExtrasError&) {
    const bool lacks_command = !chosen_commands(*app_).back()->get_subcommands({}).empty();
    throw wrong_usage(lacks_command ? "unknown command" : describe_extras(app_->remaining(true)));
  } catch (const CLI::ParseError& error) {
    throw wrong_usage(error.what());
  }
  for (const auto& [command, run_command] : runners_) {
    if (command->parsed()) return run_command();
  }
  throw wrong_usage("a command is required");
}

}  // namespace rowtap::cli

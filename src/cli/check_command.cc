#include "cli/check_command.h"

#include <memory>

#include "cli/check_report.h"
#include "cli/print_stream.h"
#include "cli/source_flags.h"

namespace rowtap::cli {
namespace {

struct CheckFlags {
  SourceFlags source;
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  bool json = false;
};

int run_check(const CheckFlags& flags) {
  const TableFilter filter(flags.include, flags.exclude);
  const std::vector<ServerReport> reports = check_servers(flags.source.address(), filter);
  print_text(flags.json ? findings_json(reports) : findings_text(reports));
  return has_failures(reports) ? 1 : 0;
}

}  // namespace

void add_check_command(Program& program) {
  const auto flags = std::make_shared<CheckFlags>();
  Flags command = program.add_command("check", "Say whether capture will work on a server, and how to fix it",
                                      {"rowtap check --source mysql://cdc@db1 --ask-password",
                                       "rowtap check --defaults-file ~/.my.cnf --include 'shop.*' --json"},
                                      [flags] { return run_check(*flags); });
  flags->source.add_to(command, true);
  command.list("--include", flags->include, "DB.TABLE", "Look only at these tables; * stands for any text");
  command.list("--exclude", flags->exclude, "DB.TABLE", "Leave these tables out");
  command.toggle("--json", flags->json, "Print the findings as JSON");
}

}  // namespace rowtap::cli

#include "cli/undo_command.h"

#include <memory>

#include "cli/log_flags.h"
#include "cli/print_stream.h"
#include "inspect/undo.h"
#include "rowtap/error.h"

namespace rowtap::cli {
namespace {

struct UndoFlags {
  LogFlags log;
  SelectionFlags selection;
};

int undo(const UndoFlags& flags) {
  Selection selection = flags.selection.selection();
  const LogInput input = flags.log.input();
  if (input.paths.empty() && input.server && input.options.from.empty() && !selection.has_gtids()) {
    throw Error(ErrorKind::kUsage, "on a server, say where the changes begin with --from, or name them with --gtid");
  }
  print_undo(input, selection, print_text);
  return 0;
}

}  // namespace

void add_undo_command(Program& program) {
  const auto flags = std::make_shared<UndoFlags>();
  Flags command =
      program.add_command("undo", "Print SQL that reverses changes",
                          {"rowtap undo --source mysql://cdc@db1 --from '10m ago' --include shop.orders --op update",
                           "rowtap undo binlog.000007 --schema dump.sql --gtid 0-1-100 > undo.sql"},
                          [flags] { return undo(*flags); });
  flags->log.stream.add_choice_of_log(command, true, /*refuses_empty_bounds=*/true);
  flags->selection.add_to(command, "insert, update, delete");
  flags->log.stream.add_policies(command, false);
  flags->log.add_to(command);
}

}  // namespace rowtap::cli

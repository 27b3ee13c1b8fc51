#include "cli/decode_command.h"

#include <unistd.h>

#include <memory>

#include "cli/format_flags.h"
#include "cli/log_flags.h"
#include "cli/print_stream.h"
#include "cli/progress_bar.h"
#include "cli/terminal.h"
#include "cli/thread_flag.h"
#include "format/sql/replay_writer.h"
#include "format/table_writer.h"
#include "inspect/change_reader.h"
#include "rowtap/error.h"

namespace rowtap::cli {
namespace {

struct DecodeFlags {
  LogFlags log;
  SelectionFlags selection;
  FormatFlags format;
  ThreadFlag threads;
};

void print_sql(ChangeReader& changes, Warnings& warnings) {
  sql::ReplayWriter script(warnings, [&changes] { return changes.ddl_context(); });
  if (!print_stream(changes, script)) return;
  script.finish();
  print_text(script.text());
}

int decode(const DecodeFlags& flags) {
  const std::string& format = flags.format.format();
  std::optional<MessageWriter> messages;
  if (format != "sql" && format != "table") {
    messages.emplace(flags.format.writer());
  } else if (flags.format.has_switches()) {
    throw Error(ErrorKind::kUsage, "--format " + format + " takes none of the other formats' switches; see --op");
  }
  Selection selection = flags.selection.selection();
  LogInput input = flags.log.input();
  // The bar would cut into the lines.
  if (::isatty(STDOUT_FILENO) != 0) input.on_progress = nullptr;
  const bool is_parallel = flags.threads.applies_to(flags.format);
  LogReader log(input);
  if (is_parallel) {
    ParallelPrinting printing = flags.threads.printing(flags.format);
    printing.make_selection = [&flags] { return flags.selection.selection(); };
    print_in_parallel(log, printing);
    erase_progress_bar();
    return 0;
  }
  ChangeReader changes(log, {.selection = &selection, .is_for_sql = format == "sql"});
  if (messages) {
    print_stream(changes, *messages);
  } else if (format == "sql") {
    print_sql(changes, log.warnings());
  } else {
    TableWriter table(shows_color());
    print_stream(changes, table);
  }
  erase_progress_bar();
  return 0;
}

}  // namespace

void add_decode_command(Program& program) {
  const auto flags = std::make_shared<DecodeFlags>();
  Flags command =
      program.add_command("decode", "Print the changes in binlog files",
                          {"rowtap decode binlog.000007 binlog.000008.gz --schema dump.sql",
                           "rowtap decode /var/lib/mysql --source mysql://cdc@db1 --include shop.orders",
                           "rowtap decode binlog.000007 --include shop.orders --where 'id = 7' --format table"},
                          [flags] { return decode(*flags); });
  flags->log.stream.add_to(command, true);
  flags->selection.add_to(command, "insert, update, delete, truncate, ddl, statement");
  flags->log.add_to(command);
  flags->format.add_to(command, {"sql", "table"});
  flags->threads.add_to(command);
}

}  // namespace rowtap::cli

#include "cli/log_flags.h"

#include "cli/progress_bar.h"

namespace rowtap::cli {

void LogFlags::add_to(Flags& command) {
  command.arguments("FILE", paths,
                    "Binlogs or relay logs (plain, gzip, zstd), a directory, an index, or -; without any, the log of "
                    "--source",
                    false);
  source.add_to(command, false);
}

LogInput LogFlags::input() const {
  LogInput input{.paths = paths, .options = stream.options(), .on_progress = make_reading_bar()};
  input.options.on_warning = above_progress_bar(input.options.on_warning);
  input.options.on_notice = above_progress_bar(input.options.on_notice);
  if (source.given()) input.server = source.address();
  return input;
}

void SelectionFlags::add_to(Flags& command, const std::string& operation_names) {
  command.list("--op", operations_, "OP", "Only these operations: " + operation_names + "; repeatable");
  command.filled_text("--gtid", gtids_, "GTIDS", "Only these transactions");
  command.filled_text("--where", condition_, "CONDITION",
                      "Only rows that meet it before or after the change: 'id = 7'");
}

}  // namespace rowtap::cli

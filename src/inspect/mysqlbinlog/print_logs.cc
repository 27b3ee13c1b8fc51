#include "inspect/mysqlbinlog/print_logs.h"

#include "inspect/mysqlbinlog/file_log.h"
#include "inspect/mysqlbinlog/server_log.h"

namespace rowtap::mysqlbinlog {
namespace {

Position start_of(const Options& options, std::size_t index) {
  return {options.logs[index], index == 0 ? options.start_position : kFirstEventOffset};
}

void write_script(const Options& options, Warnings& warnings) {
  Output output(options.result_file);
  Script script(options, output, warnings);
  try {
    bool goes_on = true;
    for (std::size_t i = 0; goes_on && i < options.logs.size(); ++i) {
      const Position start = start_of(options, i);
      const bool is_last = i + 1 == options.logs.size();
      goes_on = options.server ? print_server_log(options, start, is_last, script, output)
                               : print_file(start.file, start.offset, is_last, script, warnings);
    }
  } catch (const Error&) {
    script.finish(true);
    throw;
  }
  script.finish(false);
  if (script.survived_error()) throw Error(*script.survived_error());
}

}  // namespace

bool print_logs(const Options& options, Warnings& warnings) {
  try {
    if (!options.raw) write_script(options, warnings);
    for (std::size_t i = 0; options.raw && i < options.logs.size(); ++i) copy_server_log(options, start_of(options, i));
    return true;
  } catch (const ReaderGone&) {
    return false;
  }
}

}  // namespace rowtap::mysqlbinlog

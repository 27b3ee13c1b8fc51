#include "cli/pipe_flags.h"

#include "cli/format_flags.h"
#include "cli/stream_flags.h"

namespace rowtap::cli {

void add_pipe_flags(Flags& command, OnePipeFlags& pipe, const std::string& sink_note,
                    const std::string& data_dir_note) {
  command.text("--sink", pipe.sink, "URL",
               "redis://, kafka://, elasticsearch://, opensearch://, http://, file:PATH, stdout or canal" + sink_note);
  add_format_flag(command, pipe.format);
  command.text("--data-dir", pipe.data_dir, "DIR", "Where the relay log and the position are kept" + data_dir_note);
  command.text("--from", pipe.from, "POSITION", "Where the first run starts, as for tail (default: now)");
  command.toggle("--snapshot", pipe.snapshot, "First copy the rows that already exist");
  add_filter_flags(command, pipe.include, pipe.exclude);
  command.text("--admin-listen", pipe.admin_listen, "HOST:PORT|off",
               "For the status page, /healthz and /metrics (default: 127.0.0.1:8780)");
}

}  // namespace rowtap::cli

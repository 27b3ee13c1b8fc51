#include "cli/pipe_command.h"

#include <memory>

#include "admin/routes.h"
#include "base/words.h"
#include "cli/print_stream.h"
#include "cli/service_flags.h"

namespace rowtap::cli {
namespace {

using Verb = PipeCommand::Verb;

struct PipeFlags {
  ServiceFlags service;
  PipeCommand command;
};

// `add_own_flags` is for a verb that has parameters.
void add_verb(Program& program, Verb verb, const std::string& name, const std::string& summary,
              const std::vector<std::string>& examples, void (*add_own_flags)(Flags&, PipeCommand&) = nullptr) {
  const auto flags = std::make_shared<PipeFlags>();
  flags->command.verb = verb;
  Flags command = program.add_command("pipe " + name, summary, examples, [flags] {
    print_text(printable(result_from(flags->service.ask(command_request(flags->command)))) + '\n');
    return 0;
  });
  command.argument("NAME", flags->command.pipe, true, "The pipe");
  if (add_own_flags != nullptr) add_own_flags(command, flags->command);
  flags->service.add_to(command);
}

}  // namespace

void add_pipe_command(Program& program) {
  program.add_group("pipe", "Pause, resume or move one of the service's pipes",
                    {"rowtap pipe pause cache", "rowtap pipe rewind cache --to '10m ago' --config rowtap.toml"});
  add_verb(program, Verb::kPause, "pause", "Hold a pipe where it is, also across restarts",
           {"rowtap pipe pause cache"});
  add_verb(program, Verb::kResume, "resume", "Let a paused or stopped pipe go on", {"rowtap pipe resume cache"});
  add_verb(program, Verb::kRewind, "rewind", "Move a pipe to another position",
           {"rowtap pipe rewind cache --to '10m ago'", "rowtap pipe rewind cache --to binlog.000007:1180"},
           [](Flags& flags, PipeCommand& command) {
             flags.required_text("--to", command.to, "POSITION_OR_TIME",
                                 "now, earliest, FILE:OFFSET, a GTID set, or a time");
           });
  add_verb(program, Verb::kSkip, "skip", "Pass over what has stopped a pipe", {"rowtap pipe skip cache"});
  add_verb(program, Verb::kSnapshot, "snapshot", "Copy a pipe's tables again while it runs",
           {"rowtap pipe snapshot cache", "rowtap pipe snapshot cache --table shop.users --where 'id < 1000'"},
           [](Flags& flags, PipeCommand& command) {
             flags.list("--table", command.tables, "DB.TABLE", "Only these of its tables; * is any text; repeatable");
             flags.text("--where", command.where, "SQL", "Only the rows that meet this condition");
             flags.toggle("--clear", command.clears, "First remove the pipe's keys from the sink, stale ones too");
             flags.toggle("--cancel", command.cancels, "Give up the snapshots that run or wait");
           });
  add_verb(program, Verb::kForget, "forget", "Drop a pipe's stored position", {"rowtap pipe forget old_cache"});
}

}  // namespace rowtap::cli

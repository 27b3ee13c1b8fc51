#include "cli/status_command.h"

#include <memory>

#include "admin/routes.h"
#include "admin/status_table.h"
#include "cli/print_stream.h"
#include "cli/service_flags.h"

namespace rowtap::cli {
namespace {

struct StatusFlags {
  ServiceFlags service;
  bool json = false;
};

int show_status(const StatusFlags& flags) {
  const std::string json = status_from(flags.service.ask(status_request()));
  print_text(flags.json ? json : status_table(json));
  return 0;
}

}  // namespace

void add_status_command(Program& program) {
  const auto flags = std::make_shared<StatusFlags>();
  Flags command = program.add_command("status", "Show how the service's sources and pipes are doing",
                                      {"rowtap status rowtap.toml", "rowtap status --data-dir /var/lib/rowtap --json",
                                       "rowtap status --admin http://cdc1:8780"},
                                      [flags] { return show_status(*flags); });
  flags->service.add_config_argument_to(command);
  flags->service.add_to(command);
  command.toggle("--json", flags->json, "Print what /api/status gives");
}

}  // namespace rowtap::cli

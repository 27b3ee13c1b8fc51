#include "cli/verify_command.h"

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "admin/routes.h"
#include "admin/sockets.h"
#include "base/fail.h"
#include "base/words.h"
#include "cli/print_stream.h"
#include "cli/report.h"
#include "cli/service_flags.h"
#include "service/config.h"
#include "verify/verify.h"

namespace rowtap::cli {
namespace {

using verify::Outcome;

struct VerifyFlags {
  std::string config;
  std::vector<std::string> pipes;
  bool repair = false;
  std::string wait = "30s";
  std::uint32_t rows_per_second = 0;
};

// Only an explanation, since the service may run on another machine or as another user.
std::string state_of(const std::string& pipe, const std::string& data_dir) {
  try {
    const AdminSocketPath socket(data_dir);
    if (const int error = socket.connect_error(); error != 0) {
      return error == EACCES ? "" : "no service is running on " + data_dir;
    }
    const auto status = nlohmann::json::parse(status_from(call_socket(socket.usable(), status_request())));
    for (const auto& entry : status.at("pipes")) {
      if (entry.at("name") != pipe) continue;
      const std::string problem = entry.value("problem", "");
      return "it is " + entry.value("state", "") + (problem.empty() ? "" : ": " + problem);
    }
    return "the running service has no such pipe";
  } catch (const std::exception&) {
    return {};
  }
}

void require_known(const std::vector<std::string>& names, const ServiceConfig& config) {
  for (const std::string& name : names) {
    if (std::ranges::count(config.pipes, name, &PipeConfig::name) > 0) continue;
    std::string known;
    for (const PipeConfig& pipe : config.pipes) known += (known.empty() ? "" : ", ") + pipe.name;
    fail(ErrorKind::kUsage, "--pipe: there is no pipe {}; the configuration has {}", printable(name),
         known.empty() ? "none" : known);
  }
}

std::string summary_of(const Outcome& outcome, bool repairs) {
  if (outcome.kind == Outcome::Kind::kSinkLacksIt) return "not verifiable: its kind of sink can't be read back";
  if (outcome.kind == Outcome::Kind::kNothingMirrored) return "not verifiable: it mirrors no table";
  return fmt::format("{} compared, {} missing, {} stale, {} extra{}", outcome.compared, outcome.missing, outcome.stale,
                     outcome.extra, repairs ? fmt::format(", {} repaired", outcome.repaired) : "");
}

verify::Job job_for(const PipeConfig& pipe, const ServiceConfig& config, const VerifyFlags& flags) {
  const std::string lead = pipe.name + ": ";
  return {.pipe = pipe,
          .server = std::ranges::find(config.sources, pipe.source, &SourceConfig::name)->server,
          .repairs = flags.repair,
          .patience = duration_from_text(flags.wait),
          .rows_per_second = flags.rows_per_second,
          .on_report = [lead](const std::string& line) { print_text(lead + line + '\n'); },
          .on_notice = [lead](const std::string& line) { report(lead + line); },
          .on_warning = [lead](const std::string& line) { report("warning: " + lead + line); },
          .ask_service = [&] { return state_of(pipe.name, config.data_dir); }};
}

int verify_pipes(const VerifyFlags& flags) {
  const std::string path = config_path(flags.config);
  if (path.empty()) fail(ErrorKind::kUsage, "there is no rowtap.toml here or in /etc/rowtap; name the configuration");
  const ServiceConfig config = read_config(path);
  require_known(flags.pipes, config);

  bool has_compared = false;
  bool has_failed = false;
  for (const PipeConfig& pipe : config.pipes) {
    if (!flags.pipes.empty() && std::ranges::count(flags.pipes, pipe.name) == 0) continue;
    const verify::Job job = job_for(pipe, config, flags);
    try {
      const Outcome outcome = verify::run(job);
      job.on_report(summary_of(outcome, flags.repair));
      const bool is_compared = outcome.kind == Outcome::Kind::kCompared;
      has_compared |= is_compared;
      has_failed |= is_compared ? outcome.differences_left() > 0 : !flags.pipes.empty();
    } catch (const Error& error) {
      report(fmt::format("error: {} is not verified: {}", pipe.name, error.what()));
      has_failed = true;
    }
  }
  return has_compared && !has_failed ? 0 : 1;
}

}  // namespace

void add_verify_command(Program& program) {
  const auto flags = std::make_shared<VerifyFlags>();
  Flags command = program.add_command("verify", "Compare pipes' sinks with their source, while writes go on",
                                      {"rowtap verify rowtap.toml", "rowtap verify rowtap.toml --pipe cache --repair"},
                                      [flags] { return verify_pipes(*flags); });
  command.argument("CONFIG", flags->config, false,
                   "The service's configuration (default: $ROWTAP_CONFIG, ./rowtap.toml, /etc/rowtap/rowtap.toml)");
  command.list("--pipe", flags->pipes, "NAME", "Only this pipe; may be repeated");
  command.toggle("--repair", flags->repair, "Rewrite or delete what differs");
  command.text("--wait", flags->wait, "DURATION", "Give up on a pipe that stands still for this long (default: 30s)");
  command.number("--rows-per-second", flags->rows_per_second,
                 "Read the tables no faster than this (default: no limit)");
}

}  // namespace rowtap::cli

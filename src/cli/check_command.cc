#include "cli/check_command.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <nlohmann/json.hpp>

#include "cli/source_flags.h"
#include "rowtap/check.h"
#include "rowtap/error.h"

namespace rowtap::cli {
namespace {

struct CheckFlags {
  SourceFlags source;
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  bool json = false;
};

std::string_view name_of(Verdict verdict) {
  if (verdict == Verdict::kOk) return "ok";
  return verdict == Verdict::kWarning ? "warning" : "failure";
}

std::ptrdiff_t count_of(Verdict verdict, const std::vector<ServerReport>& reports) {
  std::ptrdiff_t count = 0;
  for (const ServerReport& report : reports) count += std::ranges::count(report.findings, verdict, &Finding::verdict);
  return count;
}

std::string as_json(const std::vector<ServerReport>& reports) {
  using Json = nlohmann::ordered_json;
  Json document{{"ok", count_of(Verdict::kFailure, reports) == 0}, {"servers", Json::array()}};
  for (const ServerReport& report : reports) {
    Json findings = Json::array();
    for (const Finding& finding : report.findings) {
      findings.push_back({{"topic", finding.topic},
                          {"status", name_of(finding.verdict)},
                          {"message", finding.message},
                          {"statements", finding.statements},
                          {"config", finding.config_lines}});
    }
    document["servers"].push_back({{"server", report.endpoint.to_string()}, {"findings", findings}});
  }
  return document.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string summary(const std::vector<ServerReport>& reports) {
  const auto counted = [](std::ptrdiff_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  const std::ptrdiff_t failures = count_of(Verdict::kFailure, reports);
  const std::ptrdiff_t warnings = count_of(Verdict::kWarning, reports);
  if (failures > 0) return fmt::format("Capture won't work: {}.\n", counted(failures, "failure"));
  return warnings > 0 ? fmt::format("Capture will work, with {}.\n", counted(warnings, "warning"))
                      : "Capture will work.\n";
}

std::string as_text(const std::vector<ServerReport>& reports) {
  std::string text;
  for (const ServerReport& report : reports) {
    text += report.endpoint.to_string() + '\n';
    for (const Finding& finding : report.findings) {
      text += fmt::format("  {:8} {:15} {}\n", name_of(finding.verdict), finding.topic, finding.message);
      for (const std::string& sql : finding.statements) text += fmt::format("{:29}{};\n", "", sql);
      for (const std::string& line : finding.config_lines) {
        text += fmt::format("{:29}-- in my.cnf{}: {}\n", "", finding.statements.empty() ? ", then restart" : "", line);
      }
    }
    text += '\n';
  }
  return text + summary(reports);
}

int run_check(const CheckFlags& flags) {
  const TableFilter filter(flags.include, flags.exclude);
  const std::vector<ServerReport> reports = check_servers(flags.source.address(), filter);
  const std::string output = flags.json ? as_json(reports) : as_text(reports);
  if ((std::fputs(output.c_str(), stdout) < 0 || std::fflush(stdout) != 0) && errno != EPIPE) {
    throw Error(ErrorKind::kIo, fmt::format("can't write the report: {}", std::strerror(errno)));
  }
  return count_of(Verdict::kFailure, reports) == 0 ? 0 : 1;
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

#include "cli/check_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/terminal.h"

namespace rowtap::cli {
namespace {

std::string_view name_of(Verdict verdict) {
  if (verdict == Verdict::kOk) return "ok";
  return verdict == Verdict::kWarning ? "warning" : "failure";
}

std::ptrdiff_t count_of(Verdict verdict, const std::vector<ServerReport>& reports) {
  std::ptrdiff_t count = 0;
  for (const ServerReport& report : reports) count += std::ranges::count(report.findings, verdict, &Finding::verdict);
  return count;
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

std::string label_of(Verdict verdict) {
  if (!shows_color()) return fmt::format("{:8}", name_of(verdict));
  constexpr int kRed = 31;
  constexpr int kGreen = 32;
  constexpr int kYellow = 33;
  const int color = verdict == Verdict::kOk ? kGreen : verdict == Verdict::kWarning ? kYellow : kRed;
  return fmt::format("\x1b[{}m{:8}\x1b[0m", color, name_of(verdict));
}

}  // namespace

bool has_failures(const std::vector<ServerReport>& reports) { return count_of(Verdict::kFailure, reports) > 0; }

std::string findings_text(const std::vector<ServerReport>& reports) {
  std::string text;
  for (const ServerReport& report : reports) {
    text += report.endpoint.to_string() + '\n';
    for (const Finding& finding : report.findings) {
      text += fmt::format("  {} {:15} {}\n", label_of(finding.verdict), finding.topic, finding.message);
      for (const std::string& sql : finding.statements) text += fmt::format("{:29}{};\n", "", sql);
      for (const std::string& line : finding.config_lines) {
        text += fmt::format("{:29}-- in my.cnf{}: {}\n", "", finding.statements.empty() ? ", then restart" : "", line);
      }
    }
    text += '\n';
  }
  return text + summary(reports);
}

std::string findings_json(const std::vector<ServerReport>& reports) {
  using Json = nlohmann::ordered_json;
  Json document{{"ok", !has_failures(reports)}, {"servers", Json::array()}};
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

}  // namespace rowtap::cli

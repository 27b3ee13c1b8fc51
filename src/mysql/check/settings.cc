#include "mysql/check/settings.h"

#include <fmt/core.h>

#include <cmath>

namespace rowtap {
namespace {

constexpr double kHour = 3600;
constexpr double kDay = 24 * kHour;

Finding check_log_bin(const Variables& variables) {
  const bool lacks_id = variables.number("server_id") == 0;
  if (variables.text("log_bin") != "ON") {
    Finding finding{Verdict::kFailure, "log_bin", "binary logging is off (remove any skip-log-bin)"};
    finding.config_lines = {"log_bin = binlog"};
    if (lacks_id) finding.config_lines.emplace_back("server_id = 1");
    return finding;
  }
  if (!lacks_id) return {Verdict::kOk, "log_bin", "ON"};
  Finding finding{Verdict::kFailure, "log_bin", "ON, but a server whose server_id is 0 sends its binlog to nobody"};
  variables.add_fix(finding, "server_id", "1");
  return finding;
}

Finding check_format(const Variables& variables) {
  const std::string format = variables.text("binlog_format");
  if (format == "ROW") return {Verdict::kOk, "binlog_format", format};
  Finding finding{Verdict::kFailure, "binlog_format",
                  format + " logs statements in place of rows; after the fix, writers must reconnect"};
  variables.add_fix(finding, "binlog_format", "ROW");
  return finding;
}

Finding check_row_image(const Variables& variables) {
  const std::string image = variables.text("binlog_row_image");
  if (image.empty() || image == "FULL") return {Verdict::kOk, "row_image", "FULL"};
  Finding finding{Verdict::kWarning, "row_image", image + ": changes will lack the columns that the server leaves out"};
  if (variables.text("binlog_row_value_options") == "PARTIAL_JSON" && image != "FULL_NODUP") {
    finding.verdict = Verdict::kFailure;
    finding.message = image + " with PARTIAL_JSON: JSON updates are logged without the documents that they change";
  }
  variables.add_fix(finding, "binlog_row_image", "FULL");
  return finding;
}

Finding check_row_metadata(const Variables& variables) {
  const std::string metadata = variables.text("binlog_row_metadata");
  if (metadata.empty()) return {Verdict::kOk, "row_metadata", "not in this version; columns come from the catalog"};
  if (metadata == "FULL") return {Verdict::kOk, "row_metadata", metadata};
  Finding finding{Verdict::kWarning, "row_metadata",
                  metadata + ": a start from before a table's last ALTER may need --schema"};
  variables.add_fix(finding, "binlog_row_metadata", "FULL");
  return finding;
}

Finding check_gtids(const Variables& variables, bool fails_over) {
  if (variables.version().is_mariadb()) return {Verdict::kOk, "gtid_mode", "always on in MariaDB"};
  const std::string mode = variables.has("gtid_mode") ? variables.text("gtid_mode") : "OFF";
  if (mode == "ON") return {Verdict::kOk, "gtid_mode", mode};
  Finding finding{Verdict::kWarning, "gtid_mode",
                  mode + (fails_over ? ": capture can't fail over between the URL's servers"
                                     : ": capture can't follow a failover to another server")};
  if (!variables.version().is_mysql_from(50706)) return finding;
  // A running server moves one mode at a time.
  variables.add_fix(finding, "enforce_gtid_consistency", "ON");
  if (mode == "OFF") finding.statements.emplace_back("SET GLOBAL gtid_mode = 'OFF_PERMISSIVE'");
  if (mode.starts_with("OFF")) finding.statements.emplace_back("SET GLOBAL gtid_mode = 'ON_PERMISSIVE'");
  variables.add_fix(finding, "gtid_mode", "ON");
  return finding;
}

std::string span_text(double seconds) {
  const auto [unit, name] = seconds >= kDay    ? std::pair(kDay, "day")
                            : seconds >= kHour ? std::pair(kHour, "hour")
                                               : std::pair(1.0, "second");
  const double count = std::floor(seconds / unit * 10) / 10;
  return fmt::format("{:g} {}{}", count, name, count == 1 ? "" : "s");
}

Finding check_retention(const Variables& variables) {
  double seconds = variables.number("binlog_expire_logs_seconds");
  if (seconds == 0) seconds = variables.number("expire_logs_days") * kDay;
  if (seconds == 0 || variables.text("binlog_expire_logs_auto_purge") == "OFF") {
    return {Verdict::kOk, "retention", "binlogs are kept until they are purged by hand"};
  }
  Finding finding{Verdict::kOk, "retention", "binlogs are kept for " + span_text(seconds)};
  if (seconds >= kDay) return finding;
  finding.verdict = Verdict::kWarning;
  finding.message += "; a longer stop loses the position";
  if (variables.has("binlog_expire_logs_seconds")) {
    variables.add_fix(finding, "binlog_expire_logs_seconds", "604800");
  } else {
    variables.add_fix(finding, "expire_logs_days", "7");
  }
  return finding;
}

}  // namespace

Finding check_version(const Variables& variables) {
  const ServerVersion version = variables.version();
  const std::string name = fmt::format("{} {}.{}.{}", version.is_mariadb() ? "MariaDB" : "MySQL",
                                       version.number / 10000, version.number / 100 % 100, version.number % 100);
  const bool tested =
      version.is_mariadb() ? version.number / 100 == 1011 : version.number >= 50700 && version.number < 100000;
  if (tested) return {Verdict::kOk, "version", name};
  return {Verdict::kWarning, "version", name + " is not among the tested: MySQL 5.7 to 9, and MariaDB 10.11"};
}

std::vector<Finding> check_binlog_settings(const Variables& variables, bool fails_over) {
  return {check_log_bin(variables),           check_format(variables),
          check_row_image(variables),         check_row_metadata(variables),
          check_gtids(variables, fails_over), check_retention(variables)};
}

}  // namespace rowtap

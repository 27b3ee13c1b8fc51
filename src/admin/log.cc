#include "admin/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <atomic>
#include <memory>
#include <string>

#include "base/json_escape.h"
#include "base/utf8.h"
#include "base/words.h"

namespace rowtap {
namespace {

std::atomic<bool> writes_json = false;
std::atomic<LogLevel> least_level = LogLevel::kInfo;

spdlog::logger logger_with(const char* pattern) {
  spdlog::logger logger("rowtap", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger.set_pattern(pattern, spdlog::pattern_time_type::utc);
  return logger;
}

spdlog::level::level_enum spdlog_level(LogLevel level) {
  if (level == LogLevel::kInfo) return spdlog::level::info;
  return level == LogLevel::kWarning ? spdlog::level::warn : spdlog::level::err;
}

std::string json_string(std::string_view bytes) {
  std::string text(bytes.size(), '\0');
  text.resize(write_repaired_utf8(text.data(), bytes) - text.data());
  std::string escaped(json_escaped_room(text.size()), '\0');
  escaped.resize(write_json_escaped(escaped.data(), text) - escaped.data());
  return '"' + escaped + '"';
}

}  // namespace

void configure_log(const LogConfig& config) {
  writes_json = config.json;
  least_level = config.level;
}

void log(LogLevel level, std::string_view kind, std::string_view name, std::string_view message) {
  if (level < least_level) return;
  static spdlog::logger text = logger_with("%Y-%m-%dT%H:%M:%S.%eZ %l: %v");
  static spdlog::logger json = logger_with(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})");
  const bool as_json = writes_json;
  std::string line;
  if (as_json) {
    if (!kind.empty()) line = json_string(kind) + ':' + json_string(name) + ',';
    line += R"("message":)" + json_string(message);
  } else {
    if (!kind.empty()) line = printable(kind) + ' ' + printable(name) + ": ";
    line += printable(message);
  }
  (as_json ? json : text).log(spdlog_level(level), spdlog::string_view_t(line));
}

}  // namespace rowtap

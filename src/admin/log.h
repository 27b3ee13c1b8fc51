#pragma once

#include <cstdint>
#include <string_view>

namespace rowtap {

enum class LogLevel : std::uint8_t { kInfo, kWarning, kError };

// [log]
struct LogConfig {
  bool json = false;
  LogLevel level = LogLevel::kInfo;
};

// The service's log, on standard error. Both are for any thread, at any time.
void configure_log(const LogConfig& config);
// `kind` is `source`, `pipe` or `cluster`, and `name` that one's; both are empty for the service itself.
void log(LogLevel level, std::string_view kind, std::string_view name, std::string_view message);

}  // namespace rowtap

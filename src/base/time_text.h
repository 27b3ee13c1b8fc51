#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

namespace rowtap {

// Reads a time as people type it, giving microseconds since the epoch: `2021-4-20 00:00:00`, `2021/4/20 8:05`,
// `2021-04-20`, ISO 8601, `10m ago`, `2 hours ago`, `today`, `yesterday 14:00`. It is local time unless it ends in Z,
// UTC or an offset. Returns nothing for text that doesn't look like a time, such as a file position or a GTID set
// (though a bare `2021-4-20` is a MariaDB GTID too). Throws ErrorKind::kUsage for text that does but names no single
// instant.
std::optional<std::int64_t> parse_time(std::string_view text, std::int64_t now_micros);

// Reads `500ms`, `30s`, `1.5h`, `1h30m`, `2 days`; a bare number is seconds. Throws ErrorKind::kUsage.
std::chrono::milliseconds parse_duration(std::string_view text);

}  // namespace rowtap

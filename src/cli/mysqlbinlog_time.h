#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace rowtap::cli {

// Reads a local time as mysqlbinlog does, giving seconds since the epoch: at least a date and an hour, with any
// punctuation or none. Zero outside the years 1970 to 3000. Nothing if the text is no such time.
std::optional<std::uint64_t> parse_mysqlbinlog_time(std::string_view text);

}  // namespace rowtap::cli

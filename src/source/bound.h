#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "binlog/gtid.h"
#include "binlog/position.h"

namespace rowtap {

// No limit: the oldest event, or no end.
struct Unbounded {};
// The head of the log when the stream starts.
struct AtHead {};
struct AtTime {
  std::int64_t micros = 0;
};

// A value of --from or --until.
using Bound = std::variant<Unbounded, AtHead, Position, GtidSet, AtTime>;

// These throw ErrorKind::kUsage. Empty text is Unbounded.
Bound parse_from(const std::string& text);
Bound parse_until(const std::string& text);

// As --from reads it.
std::string gtids_text(const GtidSet& gtids);

std::int64_t now_micros() noexcept;
// Never negative, though clocks differ.
double seconds_since(std::int64_t micros) noexcept;
// As --from reads it.
std::string time_text(std::int64_t micros);

}  // namespace rowtap

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rowtap {

// One step of a path such as `$.tags[last-1]."a b"`.
struct JsonPathLeg {
  enum class Kind : std::uint8_t { kKey, kIndex, kIndexFromLast };

  Kind kind = Kind::kKey;
  std::string key;
  std::uint32_t index = 0;

  bool operator==(const JsonPathLeg&) const = default;
};

// Reads a path as a server logs it: no spaces, wildcards or ranges. Throws ErrorKind::kCorrupt.
std::vector<JsonPathLeg> parse_json_path(std::string_view text);

}  // namespace rowtap

#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace rowtap {

struct Property {
  // In UTF-8.
  std::string value;
  // Where its line begins.
  std::size_t line = 0;
  // The line has bytes beyond ASCII, each of which Java takes for a Latin-1 character.
  bool has_raw_bytes = false;
};

using Properties = std::map<std::string, Property, std::less<>>;

// What java.util.Properties loads from a stream of these bytes. Java knows no byte-order mark, so one becomes part of
// the first key. Half a surrogate pair becomes '?'. Throws ErrorKind::kUsage, with `path` and the line.
Properties parse_properties(std::string_view bytes, std::string_view path);

}  // namespace rowtap

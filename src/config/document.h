#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rowtap {

// A value of a TOML document.
struct ConfigNode {
  enum class Kind : std::uint8_t { kText, kInteger, kReal, kFlag, kTime, kArray, kTable };

  Kind kind = Kind::kTable;
  // Empty in an array.
  std::string key;
  // `pipe.cache.rule.key`, without the places in arrays.
  std::string path;
  std::uint32_t line = 0;
  // Of any scalar, with variables not yet replaced.
  std::string text;
  // Of kInteger and kFlag.
  std::int64_t number = 0;
  // In the file's order.
  std::vector<ConfigNode> children;
  // The keys that readers have looked for in a table.
  std::vector<std::string> asked;
};

// Throws ErrorKind::kIo, or kUsage for a file that can't be a configuration.
std::string read_document_file(const std::string& path);
// Throws ErrorKind::kUsage, quoting no value.
ConfigNode parse_document(std::string_view toml, const std::string& name);

}  // namespace rowtap

#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rowtap {

struct FileOption {
  std::string name;  // In option_spelling(), without `loose-`.
  std::optional<std::string> value;
  std::string place;   // `file:line`
  bool loose = false;  // A program that does not know it is to pass it over.
};

// The options in some groups of a my.cnf and the files it includes, in their order.
// Throws ErrorKind::kUsage or kIo; no message shows the file's text.
std::vector<FileOption> read_option_file(const std::string& path,
                                         const std::vector<std::string>& groups = {"client", "rowtap"});

}  // namespace rowtap

#include "cli/report.h"

#include <fmt/core.h>

#include <cstdio>

namespace rowtap::cli {

void report(const std::string& message) {
  std::string line = "rowtap: ";
  for (const char byte : message) {
    const auto code = static_cast<unsigned char>(byte);
    line += code < ' ' || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, byte);
  }
  line += '\n';
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace rowtap::cli

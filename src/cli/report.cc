#include "cli/report.h"

#include <cstdio>

#include "base/words.h"

namespace rowtap::cli {

void report(const std::string& message) {
  const std::string line = "rowtap: " + printable(message) + '\n';
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace rowtap::cli

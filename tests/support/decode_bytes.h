#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rowtap/error.h"
#include "rowtap/json_writer.h"
#include "rowtap/stream.h"

namespace rowtap {

struct Decoded {
  std::string json;
  std::optional<Error> error;
  std::vector<std::string> warnings;
  // No change has come since the last that ended a transaction.
  bool ends_whole = true;
};

// Reads `binlog` as a file. Its name in positions is the same each time.
inline Decoded decode_bytes(std::string_view binlog, StreamOptions options = {}) {
  static const int descriptor = ::memfd_create("binlog", 0);
  if (::ftruncate(descriptor, 0) != 0 || ::pwrite(descriptor, binlog.data(), binlog.size(), 0) != std::ssize(binlog)) {
    std::abort();
  }
  Decoded decoded;
  options.on_warning = [&](const std::string& warning) { decoded.warnings.push_back(warning); };
  JsonWriter lines;
  try {
    ChangeStream stream = ChangeStream::from_files({"/proc/self/fd/" + std::to_string(descriptor)}, options);
    while (!stream.ended()) {
      for (const Change& change : stream.read()) {
        lines.append(change);
        decoded.ends_whole = change.last;
      }
    }
  } catch (const Error& error) {
    decoded.error = error;
  }
  decoded.json = lines.text();
  return decoded;
}

// A file in tests/data.
inline std::string read_test_data(const std::string& name) {
  std::ifstream file(ROWTAP_TEST_DATA "/" + name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace rowtap

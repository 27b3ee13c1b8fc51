// The benchmark's job of decoding alone, done with librowtap: read_values FILE...
// benchmarks/contest.py describes the protocol.

#include <iostream>

#include "rowtap/error.h"
#include "rowtap/stream.h"

namespace {

void read_all(const std::vector<std::string>& paths) {
  std::uint64_t changes = 0;
  std::uint64_t ids = 0;
  // A change comes with every value decoded.
  for (auto stream = rowtap::ChangeStream::from_files(paths); !stream.ended();) {
    for (const rowtap::Change& change : stream.read()) {
      if (change.table == nullptr) continue;
      ++changes;
      ids += (change.after.empty() ? change.before : change.after).front().as_unsigned();
    }
  }
  std::cout << changes << ' ' << ids << "\nidle\n" << std::flush;
}

}  // namespace

int main(int argc, char** argv) try {
  for (std::string target; std::getline(std::cin, target);) {
    std::cout << "begun\n" << std::flush;
    read_all({argv + 1, argv + argc});
  }
} catch (const rowtap::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace rowtap {

// A sequence of bytes that is read once.
class Input {
 public:
  virtual ~Input() = default;

  // Reads at least one byte, or returns 0 at the end. Throws ErrorKind::kIo, or kCorrupt for damaged compression.
  virtual std::size_t read(std::span<char> into) = 0;

  // False if read() might have to wait for a writer, as on an empty pipe.
  virtual bool ready() { return true; }
};

// Opens a file, or standard input for "-". Gzip and zstd are recognised by their contents and unpacked as they are
// read. Errors of read() don't name the file; the caller knows the place.
std::unique_ptr<Input> open_input(const std::string& path);

}  // namespace rowtap

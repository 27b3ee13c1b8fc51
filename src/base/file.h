#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "base/bytes.h"

namespace rowtap {

// An open file descriptor. Failures throw ErrorKind::kIo.
class File {
 public:
  File() noexcept = default;
  // Takes what open(2) or the like has returned.
  explicit File(int descriptor) noexcept : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  // "-" is standard input.
  static File open(const std::string& path);
  // A nameless file in $TMPDIR or else /var/tmp, which unlike /tmp is never memory. It goes with the descriptor.
  static File temporary();

  // Returns 0 at the end.
  [[nodiscard]] std::size_t read(std::span<char> into) const;
  // False if read() would wait.
  [[nodiscard]] bool ready() const noexcept;

  // These are for temporary files, and move all the bytes.
  void read_at(std::uint64_t offset, std::span<char> into) const;
  void write_at(std::uint64_t offset, Bytes bytes) const;

  [[nodiscard]] bool is_open() const noexcept { return descriptor_ >= 0; }
  [[nodiscard]] int descriptor() const noexcept { return descriptor_; }

 private:
  int descriptor_ = -1;
};

}  // namespace rowtap

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/file.h"

namespace rowtap::mysqlbinlog {

// Thrown when nobody reads the output any more.
struct ReaderGone {};

// Standard output or a file, written in blocks. Failures throw ErrorKind::kIo.
class Output {
 public:
  // An empty path is standard output.
  explicit Output(const std::string& path);

  void write(std::string_view text);
  void flush();

 private:
  void write_through(std::string_view text) const;

  std::string name_;
  File file_;
  Buffer waiting_;
};

// Text whose turn has not come: in memory while it is short, beyond that in a temporary file.
class HeldText {
 public:
  // To append to. Each call may first move what it holds to the file.
  Buffer& end() {
    if (memory_.size() > kMemoryBytes) [[unlikely]] {
      spill();
    }
    return memory_;
  }

  [[nodiscard]] bool empty() const noexcept { return memory_.empty() && spilled_bytes_ == 0; }

  void move_to(Output& output);

 private:
  static constexpr std::size_t kMemoryBytes = std::size_t{8} << 20;

  void spill();

  Buffer memory_;
  File file_;
  std::uint64_t spilled_bytes_ = 0;
};

}  // namespace rowtap::mysqlbinlog

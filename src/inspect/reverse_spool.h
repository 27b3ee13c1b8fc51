#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "base/buffer.h"
#include "base/file.h"

namespace rowtap {

// Pieces of text that come back last first. All but the newest MiB wait in a temporary file.
class ReverseSpool {
 public:
  void push(std::string_view piece);
  // Empties the spool. Each text that `write` gets holds whole pieces; it returns false to stop.
  void drain(const std::function<bool(std::string_view)>& write);

 private:
  // Each piece is followed by its size, and in the file so is each block of pieces.
  Buffer block_;
  File file_;
  std::uint64_t file_bytes_ = 0;
};

}  // namespace rowtap

#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "base/input.h"

namespace rowtap {

// A window on a text file. It leaves out a byte-order mark, and turns UTF-16 into UTF-8.
class TextSource {
 public:
  explicit TextSource(std::unique_ptr<Input> input);

  // All that is at hand, which is at least `size` bytes unless the file ends. It lasts until the next call.
  std::string_view ahead(std::size_t size) {
    if (window_.size() - start_ < size) refill(size);
    return std::string_view(window_).substr(start_);
  }
  // `size` bytes must be at hand.
  void skip(std::size_t size);

  // Counts from 1.
  [[nodiscard]] std::size_t line() const noexcept { return line_; }
  [[nodiscard]] bool at_line_start() const noexcept { return at_line_start_; }
  [[nodiscard]] bool is_transcoded() const noexcept { return !utf16_.empty(); }

 private:
  bool read_more(std::string& into);
  void refill(std::size_t size);

  std::unique_ptr<Input> input_;
  // The name of the character set if the file is in UTF-16, and the bytes that await conversion.
  std::string_view utf16_;
  std::string raw_;
  std::string window_;
  std::size_t start_ = 0;
  std::size_t line_ = 1;
  bool at_line_start_ = true;
  bool ended_ = false;
};

}  // namespace rowtap

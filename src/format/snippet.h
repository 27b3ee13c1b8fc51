#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>

#include "base/buffer.h"

namespace rowtap {

// A short text that is written again and again. It is padded and copied in whole blocks, which needs no call to memcpy.
class Snippet {
 public:
  // Replaces the text with what `compose` appends to a buffer.
  template <typename Compose>
  void assign(Compose compose) {
    text_.clear();
    compose(text_);
    std::memset(text_.reserve(kBlockBytes), 0, kBlockBytes);
  }

  [[nodiscard]] std::size_t room() const noexcept { return text_.size() + kBlockBytes; }

  // Writes into room() bytes at `out`, and returns the end of the text.
  char* write(char* out) const noexcept {
    const std::string_view text = text_.text();
    std::size_t at = 0;
    do {
      std::memcpy(out + at, text.data() + at, kBlockBytes);
      at += kBlockBytes;
    } while (at < text.size());
    return out + text.size();
  }

 private:
  static constexpr std::size_t kBlockBytes = 32;

  Buffer text_;
};

}  // namespace rowtap

#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>

#include "base/buffer.h"

namespace rowtap {

// A short text that is written again and again. It is copied in whole blocks, which needs no call to memcpy, so
// kSnippetBlockBytes behind its end must be readable.
inline constexpr std::size_t kSnippetBlockBytes = 32;

// Writes into the text's size and a block more at `out`, and returns the end of the text.
[[gnu::always_inline]] inline char* write_snippet(char* out, std::string_view text) noexcept {
  std::memcpy(out, text.data(), kSnippetBlockBytes);
  for (std::size_t at = kSnippetBlockBytes; at < text.size(); at += kSnippetBlockBytes) {
    std::memcpy(out + at, text.data() + at, kSnippetBlockBytes);
  }
  return out + text.size();
}

// Holds one such text.
class Snippet {
 public:
  // Replaces the text with what `compose` appends to a buffer.
  template <typename Compose>
  void assign(Compose compose) {
    assign_behind(0, compose);
  }
  // The same for what follows the first `kept` bytes.
  template <typename Compose>
  void assign_behind(std::size_t kept, Compose compose) {
    text_.truncate(kept);
    compose(text_);
    std::memset(text_.reserve(kSnippetBlockBytes), 0, kSnippetBlockBytes);
  }

  [[nodiscard]] std::string_view text() const noexcept { return text_.text(); }
  [[nodiscard]] std::size_t room() const noexcept { return text_.size() + kSnippetBlockBytes; }
  char* write(char* out) const noexcept { return write_snippet(out, text_.text()); }

 private:
  Buffer text_;
};

}  // namespace rowtap

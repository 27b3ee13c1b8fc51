#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace rowtap {

// Many short texts that stay where they are until all are dropped together.
class Arena {
 public:
  // Room for one text; finish() ends it.
  [[gnu::always_inline]] char* reserve(std::size_t count) {
    if (count > block_.capacity() - block_.size()) [[unlikely]] {
      start_block();
      return block_.reserve(std::max(count, kBlockBytes));
    }
    return block_.reserve(count);
  }
  std::string_view finish(const char* end) noexcept {
    const std::size_t start = block_.size();
    block_.commit(end);
    return {block_.data() + start, block_.size() - start};
  }
  std::string_view copy(std::string_view text) {
    return finish(std::copy(text.begin(), text.end(), reserve(text.size())));
  }

  [[nodiscard]] std::size_t size() const noexcept { return full_bytes_ + block_.size(); }

  void clear() {
    full_.clear();
    full_bytes_ = 0;
    block_.clear();
    block_.shrink_to(kBlockBytes);
  }

 private:
  static constexpr std::size_t kBlockBytes = std::size_t{1} << 20;

  void start_block() {
    full_bytes_ += block_.size();
    full_.push_back(std::move(block_));
    block_ = Buffer();
  }

  Buffer block_;
  std::vector<Buffer> full_;
  std::size_t full_bytes_ = 0;
};

}  // namespace rowtap

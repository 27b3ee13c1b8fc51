#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>
#include <utility>

#include "base/bytes.h"

namespace rowtap {

// A growing byte buffer that is written through a raw pointer: reserve(), write, commit().
// Unlike std::string it never fills bytes that are about to be overwritten. Growing invalidates views.
class Buffer {
 public:
  Buffer() noexcept = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  // Returns the end of the contents, with room for `count` more bytes behind it.
  [[gnu::always_inline]] char* reserve(std::size_t count) {
    if (count > capacity_ - size_) [[unlikely]] {
      grow(count);
    }
    return data_ + size_;
  }
  // Makes `end`, which lies in the reserved room, the end of the contents.
  void commit(const char* end) noexcept { size_ = static_cast<std::size_t>(end - data_); }

  [[gnu::always_inline]] void append(std::string_view text) {
    if (text.empty()) return;
    std::memcpy(reserve(text.size()), text.data(), text.size());
    size_ += text.size();
  }
  void append(Bytes bytes) { append(as_text(bytes)); }
  [[gnu::always_inline]] void push_back(char byte) {
    *reserve(1) = byte;
    ++size_;
  }

  // `size` is at most size().
  void truncate(std::size_t size) noexcept { size_ = size; }
  void clear() noexcept { size_ = 0; }
  // Moves what follows the first `count` bytes to the front.
  void erase_front(std::size_t count) noexcept;
  // Gives memory back if more than `capacity` bytes are held and the contents fit in that.
  void shrink_to(std::size_t capacity) {
    if (capacity_ > capacity && size_ <= capacity) reallocate(capacity);
  }

  [[nodiscard]] char* data() noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] std::string_view text() const noexcept { return {data_, size_}; }
  [[nodiscard]] Bytes bytes() const noexcept { return as_bytes(text()); }

 private:
  void grow(std::size_t count);
  void reallocate(std::size_t capacity);
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace rowtap

#include "base/buffer.h"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace rowtap {

Buffer::~Buffer() { std::free(data_); }

void Buffer::erase_front(std::size_t count) noexcept {
  if (count == 0) return;
  size_ -= count;
  std::memmove(data_, data_ + count, size_);
}

void Buffer::grow(std::size_t count) { reallocate(std::max({size_ + count, capacity_ * 2, std::size_t{256}})); }

// realloc remaps a large block where new and delete would copy it and hold both for a moment.
void Buffer::reallocate(std::size_t capacity) {
  void* moved = std::realloc(data_, std::max(capacity, std::size_t{1}));
  if (moved == nullptr) throw std::bad_alloc();
  data_ = static_cast<char*>(moved);
  capacity_ = capacity;
}

}  // namespace rowtap

#pragma once

#include <cstddef>
#include <iterator>

namespace rowtap {

// Lets a range-based `for` go through a BinlogClient or an EventReader. It waits for each item, and reaches the end
// when the stream has ended. An item lasts until the iterator moves.
template <typename Stream, typename Item>
class StreamIterator {
 public:
  using value_type = Item;
  using difference_type = std::ptrdiff_t;
  using iterator_concept = std::input_iterator_tag;

  StreamIterator() noexcept = default;
  explicit StreamIterator(Stream& stream) : stream_(&stream) { ++*this; }

  const Item& operator*() const noexcept { return *item_; }
  const Item* operator->() const noexcept { return item_; }
  StreamIterator& operator++() {
    do {
      item_ = stream_->next();
    } while (item_ == nullptr && !stream_->ended());
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t /*end*/) const noexcept { return item_ == nullptr; }

 private:
  Stream* stream_ = nullptr;
  const Item* item_ = nullptr;
};

}  // namespace rowtap

#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace rowtap::redis {

// Tells whether a key has been seen, by its 64-bit hash. Adding allocates only to grow, and clearing touches nothing.
class KeyHashes {
 public:
  // False if it is there already. `kind` keeps apart several uses of one key.
  bool insert(std::string_view key, std::uint64_t kind = 0) {
    if (2 * count_ >= slots_.size()) grow();
    return place(std::hash<std::string_view>()(key) + kind);
  }
  void clear() noexcept {
    ++generation_;
    count_ = 0;
  }

 private:
  struct Slot {
    std::uint64_t hash = 0;
    std::uint64_t generation = 0;
  };

  bool place(std::uint64_t hash) noexcept {
    for (std::size_t at = hash;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.generation != generation_) {
        slot = {hash, generation_};
        ++count_;
        return true;
      }
      if (slot.hash == hash) return false;
    }
  }

  void grow() {
    std::vector<Slot> old(std::max<std::size_t>(64, 2 * slots_.size()));
    old.swap(slots_);
    count_ = 0;
    for (const Slot& slot : old) {
      if (slot.generation == generation_) place(slot.hash);
    }
  }

  std::vector<Slot> slots_;
  std::size_t count_ = 0;
  std::uint64_t generation_ = 1;
};

}  // namespace rowtap::redis

#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "sink/redis/rule.h"

namespace rowtap::redis {

// Names with their values, in one buffer.
class Fields {
 public:
  // Append the value to what this returns.
  Buffer& add(std::string_view name) {
    starts_.push_back(text_.size());
    text_.append(name);
    starts_.push_back(text_.size());
    return text_;
  }
  void clear() noexcept {
    text_.clear();
    starts_.clear();
  }

  // A name at each even index, and its value behind it.
  [[nodiscard]] std::size_t word_count() const noexcept { return starts_.size(); }
  [[nodiscard]] std::string_view word(std::size_t index) const {
    const std::size_t end = index + 1 < starts_.size() ? starts_[index + 1] : text_.size();
    return text_.text().substr(starts_[index], end - starts_[index]);
  }
  [[nodiscard]] std::size_t bytes() const noexcept { return text_.size(); }

 private:
  Buffer text_;
  std::vector<std::size_t> starts_;
};

// What a rule makes of one row.
struct Entry {
  [[nodiscard]] bool has_place_of(const Entry& other) const noexcept {
    return key.text() == other.key.text() && part.text() == other.part.text();
  }

  Buffer key;
  // The field of a hash or stream, or the member of a set or sorted set.
  Buffer part;
  // Or a sorted set's score.
  Buffer value;
  // Of a hash that is one row: its columns that are not NULL.
  Fields fields;
};

// One thing to do in Redis.
struct Write {
  enum class Action : std::uint8_t {
    kPut,
    // These use only the entry's key and part.
    kRemove,
    // For a place that another row may have taken since. The entry's value or fields tell this row's from that one's.
    kRemoveIfOwn,
  };

  const Rule* rule = nullptr;
  Action action = Action::kPut;
  Entry entry;
};

}  // namespace rowtap::redis

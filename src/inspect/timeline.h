#pragma once

#include <cstdint>
#include <map>

namespace rowtap {

// Row changes over time, in buckets that widen as the log goes on so that they fit a screen.
class Timeline {
 public:
  struct Bucket {
    std::uint64_t transactions = 0;
    std::uint64_t changes = 0;
    std::uint64_t bytes = 0;
  };

  // Times need not rise.
  void add(std::int64_t seconds, const Bucket& amounts);

  [[nodiscard]] std::int64_t bucket_seconds() const noexcept { return bucket_seconds_; }
  // By their first second, from the first to the last that holds something.
  [[nodiscard]] std::map<std::int64_t, Bucket> buckets() const;

 private:
  void put(std::int64_t seconds, const Bucket& amounts);

  std::int64_t bucket_seconds_ = 1;
  std::map<std::int64_t, Bucket> buckets_;
};

}  // namespace rowtap

#include "inspect/timeline.h"

#include <algorithm>
#include <array>
#include <utility>

namespace rowtap {
namespace {

constexpr std::int64_t kMostBuckets = 40;

// Each width is a multiple of the one before, so buckets merge whole.
std::int64_t next_width(std::int64_t seconds) noexcept {
  constexpr std::array<std::int64_t, 12> kWidths{5, 10, 30, 60, 300, 600, 1800, 3600, 10800, 21600, 43200, 86400};
  const auto* wider = std::ranges::upper_bound(kWidths, seconds);
  return wider != kWidths.end() ? *wider : 2 * seconds;
}

}  // namespace

void Timeline::add(std::int64_t seconds, const Bucket& amounts) {
  const std::size_t count = buckets_.size();
  put(std::max<std::int64_t>(seconds, 0), amounts);
  if (buckets_.size() == count) return;
  while (buckets_.rbegin()->first - buckets_.begin()->first >= kMostBuckets * bucket_seconds_) {
    bucket_seconds_ = next_width(bucket_seconds_);
    for (const auto& [start, bucket] : std::exchange(buckets_, {})) put(start, bucket);
  }
}

void Timeline::put(std::int64_t seconds, const Bucket& amounts) {
  Bucket& bucket = buckets_[seconds - seconds % bucket_seconds_];
  bucket.transactions += amounts.transactions;
  bucket.changes += amounts.changes;
  bucket.bytes += amounts.bytes;
}

std::map<std::int64_t, Timeline::Bucket> Timeline::buckets() const {
  std::map<std::int64_t, Bucket> all = buckets_;
  if (all.empty()) return all;
  for (std::int64_t start = all.begin()->first; start < all.rbegin()->first; start += bucket_seconds_) all[start];
  return all;
}

}  // namespace rowtap

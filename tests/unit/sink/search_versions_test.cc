#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <utility>

#include "sink/search/versions.h"

namespace rowtap::search {
namespace {

// Each transaction writes one document, a few times.
struct Step {
  std::string transaction;
  std::uint64_t seq = 0;
  int document = 0;
  // Counts the document's changes.
  int content = 0;
};

struct Sent {
  int document = 0;
  int content = 0;
  Version version = 0;
};

// A pipe that crashes in most of its batches, and an index that gets its writes late, twice or never.
class CrashingPipe {
 public:
  explicit CrashingPipe(unsigned seed) : chance_(seed) {
    for (int transaction = 0; transaction < 30; ++transaction) {
      const int document = static_cast<int>(below(4));
      for (std::uint64_t seq = 0, count = 1 + below(3); seq < count; ++seq) {
        log_.push_back({std::to_string(transaction), seq, document, ++newest[document]});
      }
    }
  }

  // With `reorders`, a crash may come with a failover to a server that has committed in another order.
  void run(bool reorders) {
    while (position_ < log_.size()) {
      for (Versions versions(stored_); position_ < log_.size() && deliver_batch(versions);) {
      }
      if (reorders && position_ < log_.size()) {
        const int first = static_cast<int>(below(4));
        std::stable_partition(log_.begin() + position_, log_.end(), [&](const Step& s) { return s.document == first; });
      }
    }
    for (const Sent& write : stray_) apply(write);
  }

  std::map<int, int> newest;
  std::map<int, int> contents;
  int steps_back = 0;

 private:
  std::size_t below(std::size_t limit) { return chance_() % limit; }

  void apply(const Sent& write) {
    if (write.version < versions_held_[write.document]) return;
    versions_held_[write.document] = write.version;
    if (std::exchange(contents[write.document], write.content) > write.content) ++steps_back;
  }

  bool deliver_batch(Versions& versions) {
    const std::size_t end = std::min(log_.size(), position_ + 1 + below(12));
    std::map<int, Sent> writes;
    for (const Step& step : std::span(log_).first(end).subspan(position_)) {
      const Transaction transaction{.id = step.transaction};
      const Version version = versions.next({.seq = step.seq, .transaction = &transaction});
      writes[step.document] = {step.document, step.content, version};
    }
    stored_ = versions.announcement();
    const bool crashes = below(3) > 0;
    for (const auto& [document, write] : writes) {
      if (!stray_.empty()) apply(stray_[below(stray_.size())]);
      if (!crashes || below(2) == 0) apply(write);
      stray_.push_back(write);
    }
    if (crashes) return false;
    stored_ = versions.confirm();
    position_ = end;
    return true;
  }

  std::mt19937 chance_;
  std::vector<Step> log_;
  std::size_t position_ = 0;
  // Ahead of the clock, which would else hide versions that are used twice.
  VersionRecord stored_{Version{1} << 60, Version{1} << 60};
  std::map<int, Version> versions_held_;
  std::vector<Sent> stray_;
};

TEST(SearchVersions, NoReplayTakesADocumentBack) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CrashingPipe pipe(seed);
    pipe.run(false);
    ASSERT_EQ(pipe.contents, pipe.newest) << seed;
    ASSERT_EQ(pipe.steps_back, 0) << seed;
  }
}

TEST(SearchVersions, AReplayInAnotherOrderLosesNothing) {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    CrashingPipe pipe(seed);
    pipe.run(true);
    ASSERT_EQ(pipe.contents, pipe.newest) << seed;
  }
}

}  // namespace
}  // namespace rowtap::search

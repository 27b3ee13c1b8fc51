#include "sink/search/versions.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "sink/search/names.h"

namespace rowtap::search {
namespace {

Version clock_version() {
  using std::chrono::system_clock;
  return std::chrono::floor<std::chrono::microseconds>(system_clock::now()).time_since_epoch().count();
}

// A server that was restored from a backup gives a GTID to a second transaction, but not at the same time.
std::uint64_t fingerprint_of(const Transaction& transaction) {
  return fingerprint(fmt::format("{}@{}", transaction.id, transaction.commit_time.time_since_epoch().count()));
}

}  // namespace

VersionRecord Versions::first_record() {
  const Version now = clock_version();
  return {now, now};
}

Versions::Versions(VersionRecord stored) : earlier_(std::move(stored)), last_(earlier_.confirmed) {}

std::optional<Version> Versions::recall(std::uint64_t transaction, std::uint64_t seq) {
  for (; is_repeating_ && cursor_ < earlier_.runs.size(); ++cursor_) {
    const VersionRun& run = earlier_.runs[cursor_];
    if (run.transaction != transaction || seq < run.seq || seq - run.seq >= run.count) continue;
    if (const Version version = run.version + static_cast<Version>(seq - run.seq); version > last_) return version;
  }
  return std::nullopt;
}

Version Versions::next(const Change& change) {
  if (change.operation == Operation::kRead) return next();
  const std::uint64_t transaction = fingerprint_of(*change.transaction);
  const std::optional<Version> earlier = recall(transaction, change.seq);
  last_ = earlier ? *earlier : next();
  const auto goes_on = [&](const VersionRun& run) {
    return run.transaction == transaction && run.seq + run.count == change.seq &&
           run.version + static_cast<Version>(run.count) == last_;
  };
  if (runs_.empty() || !goes_on(runs_.back())) runs_.push_back({transaction, change.seq, 0, last_});
  ++runs_.back().count;
  return last_;
}

Version Versions::next() {
  if (std::exchange(is_repeating_, false)) last_ = std::max(earlier_.ceiling, clock_version());
  return ++last_;
}

void Versions::note_deletion(std::string_view document, Version version) {
  deletions_[fingerprint(document)] = version;
}

std::optional<Version> Versions::later_deletion(std::string_view document, Version version) const {
  if (!is_repeating_ || earlier_.deletions.empty()) return std::nullopt;
  const auto found = earlier_.deletions.find(fingerprint(document));
  if (found == earlier_.deletions.end() || found->second <= version) return std::nullopt;
  return found->second;
}

VersionRecord Versions::announcement() const {
  // Runs that were not repeated must go: their changes may yet get new versions, above those of their successors.
  if (!is_repeating_) return {earlier_.confirmed, last_, runs_, deletions_};
  VersionRecord record = earlier_;
  record.deletions.insert(deletions_.begin(), deletions_.end());
  return record;
}

const VersionRecord& Versions::confirm() {
  if (!is_repeating_ || last_ == earlier_.ceiling) earlier_ = {last_, last_};
  earlier_.confirmed = last_;
  cursor_ = 0;
  is_repeating_ = true;
  runs_.clear();
  deletions_.clear();
  return earlier_;
}

}  // namespace rowtap::search

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "rowtap/change.h"

namespace rowtap::search {

// A document's external version.
using Version = std::int64_t;

// Changes of one transaction whose `seq` and versions both count up by one.
struct VersionRun {
  // A fingerprint.
  std::uint64_t transaction = 0;
  std::uint64_t seq = 0;
  std::uint64_t count = 0;
  Version version = 0;
};

// What a checkpoint says of versions. It is stored before any write that it covers is sent.
struct VersionRecord {
  // No change before the checkpoint has a higher one, and every later one has.
  Version confirmed = 0;
  // No write that may have been sent has a higher one.
  Version ceiling = 0;
  // The changes between the two, in order.
  std::vector<VersionRun> runs;
  // The documents that they delete, by fingerprint. The servers forget a deletion after a minute.
  std::map<std::uint64_t, Version> deletions;
};

// Gives changes rising versions. A change that comes again gets the version that it had, and so loses against all that
// was written behind it. From the first change that differs from what was announced, all get new ones, above any that
// was ever sent: a low version on a change that is not known to be a repeat could lose it.
class Versions {
 public:
  // Lower than what the servers allow, by more than any pipe will use.
  static constexpr Version kHighest = Version{15} << 59;

  // For a pipe without a checkpoint. An earlier one's documents may still be there, so it begins at the clock.
  static VersionRecord first_record();
  explicit Versions(VersionRecord stored);

  Version next(const Change& change);
  // For what never comes again.
  Version next();

  void note_deletion(std::string_view document, Version version);
  // That of an announced deletion which comes behind `version`.
  [[nodiscard]] std::optional<Version> later_deletion(std::string_view document, Version version) const;
  // Whether a write has lost against one of the pipe's own.
  [[nodiscard]] bool explains_conflict(Version sent, Version held) const noexcept {
    return sent <= held && held <= earlier_.ceiling;
  }

  // To be stored before the open batch is sent.
  [[nodiscard]] VersionRecord announcement() const;
  // Closes the batch, once it has taken effect.
  const VersionRecord& confirm();

 private:
  std::optional<Version> recall(std::uint64_t transaction, std::uint64_t seq);

  // As it was before the open batch.
  VersionRecord earlier_;
  std::size_t cursor_ = 0;
  Version last_;
  bool is_repeating_ = true;
  std::vector<VersionRun> runs_;
  std::map<std::uint64_t, Version> deletions_;
};

}  // namespace rowtap::search

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sink/redis/commands.h"
#include "sink/redis/verify_link.h"

namespace rowtap::redis {

// The standing that a reply to HGETALL of the checkpoint tells. Throws as read_claim() does.
SinkStanding standing_from(const Reply& fields, std::string_view key, bool is_cluster);

// Writes between the batches of a pipe, as SinkVerifier's begin_repair() and commit_repair() describe.
//
// Comparing a key's value would not do, nor would WATCH: the pipe may have deleted a key that was missing, or added a
// member that was there, and neither leaves a trace.
class Repair {
 public:
  // The link must outlive it.
  Repair(VerifyLink& link, std::string checkpoint_key) : link_(&link), key_(std::move(checkpoint_key)) {}

  std::optional<SinkStanding> begin(std::span<const Slot> slots);
  // `rules` are by recipe.
  bool commit(std::span<const SinkVerifier::Fix> fixes, const std::vector<const Rule*>& rules);

 private:
  bool hold_pipe(std::span<const Slot> slots);
  void release_pipe();
  void add_commands(Words& words, const SinkVerifier::Fix& fix, const std::vector<const Rule*>& rules);

  VerifyLink* link_;
  std::string key_;
  Reply checkpoint_;
  Commands commands_{Commands::HashWay::kUnlinkFirst};
  // On a Cluster: the hold, and for each key a time by its node's clock at which that still lasts.
  std::string hold_;
  std::map<std::string, std::uint64_t> deadlines_;
};

}  // namespace rowtap::redis

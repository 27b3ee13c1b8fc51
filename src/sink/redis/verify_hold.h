#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "sink/redis/cluster_router.h"

// On a Cluster no transaction holds both a key and the checkpoint, so the pipe and a repair take turns by two fields of
// the checkpoint. `writing` is the batch that the pipe has begun. `hold` is the time, in milliseconds by that node's
// clock, until which it begins no other. Both sides read the clock there, and a hold lapses by itself.
namespace rowtap::redis {

inline constexpr std::chrono::milliseconds kLongestHold(2000);

// For the pipe, with nothing in the router: waits until there is no hold, and notes that it begins this batch.
// False if the checkpoint is not this writer's.
bool begin_batch(ClusterRouter& router, const std::string& key, std::string_view writer, std::uint64_t batch);

// KEYS: the checkpoint. Returns the new hold, or nil if there is another one or no checkpoint.
std::string hold_script();
// KEYS: the checkpoint. ARGV: the hold.
std::string_view release_script() noexcept;

}  // namespace rowtap::redis

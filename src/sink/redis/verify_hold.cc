#include "sink/redis/verify_hold.h"

#include <fmt/core.h>

#include <thread>

namespace rowtap::redis {
namespace {

// A hold that lies too far ahead is from before the clock was set back, or from another node.
std::string knowing_of_hold(std::string_view rest) {
  return fmt::format(R"(local key, longest, time = KEYS[1], {}, redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local held = redis.call('TYPE', key).ok == 'hash' and redis.call('HMGET', key, 'writer', 'hold') or {{}}
local left = (tonumber(held[2]) or 0) - now
local is_held = left > 0 and left <= longest
{})",
                     kLongestHold.count(), rest);
}

}  // namespace

bool begin_batch(ClusterRouter& router, const std::string& key, std::string_view writer, std::uint64_t batch) {
  static const std::string script = knowing_of_hold(R"(if held[1] ~= ARGV[1] then return 'lost' end
if is_held then return 'held' end
redis.call('HSET', key, 'writing', ARGV[2])
return 'begun')");
  for (std::string outcome;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    append_command(router.add(key), {"EVAL", script, "1", key, writer, std::to_string(batch)});
    router.run([&](std::size_t, const Reply& reply, const Connection& node) {
      if (reply.is_error()) node.reject(reply);
      outcome = reply.text;
    });
    if (outcome != "held") return outcome == "begun";
  }
}

std::string hold_script() {
  return knowing_of_hold(R"(if is_held or not held[1] then return end
local hold = string.format('%.0f', now + longest)
redis.call('HSET', key, 'hold', hold)
return hold)");
}

std::string_view release_script() noexcept {
  return "if redis.call('HGET', KEYS[1], 'hold') == ARGV[1] then redis.call('HDEL', KEYS[1], 'hold') end";
}

}  // namespace rowtap::redis

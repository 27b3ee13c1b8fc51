#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "sink/kafka/client.h"

namespace rowtap::kafka {

inline constexpr std::size_t kLongestTopicName = 249;
// The most that the library creates.
inline constexpr std::int32_t kMostPartitions = 100'000;

// With `_uXXXX` for each character that a topic's name can't have, so that two tables don't come to share their keys.
std::string with_topic_letters(std::string_view text);
bool is_topic_name(std::string_view text);

// What a missing topic is created with.
struct TopicRecipe {
  static constexpr int kBrokersChoice = -1;

  bool may_create = true;
  int partitions = kBrokersChoice;
  int replicas = kBrokersChoice;
  Properties config;
};

// A topic as it was when it was first used. Immutable.
struct Topic {
  std::string name;
  Owned<rd_kafka_topic_t> handle;
  std::int32_t partitions = 0;
  // These are unknown to a user who may not describe it.
  std::optional<std::size_t> most_bytes;
  std::string cleanup_policy;
};

// Finds topics, and creates them. For one thread; its client must outlive it.
class TopicDirectory {
 public:
  explicit TopicDirectory(Client& client) : client_(client) {}

  // It lasts as long as the directory.
  const Topic& find(const std::string& name, const TopicRecipe& recipe);
  // The topic's max.message.bytes if `bytes` are over it. That is asked anew first, as it may have been raised.
  std::optional<std::size_t> limit_below(const Topic& topic, std::size_t bytes);

 private:
  std::int32_t count_partitions(const Topic& topic, const TopicRecipe& recipe);
  void create(const std::string& name, const TopicRecipe& recipe);
  void describe(Topic& topic);
  template <typename Request>
  Owned<rd_kafka_event_t> administer(std::string_view doing, const Request& request);

  const Library& kafka_ = librdkafka();
  Client& client_;
  std::map<std::string, Topic> topics_;
  std::map<std::string, std::size_t> newer_limits_;
};

}  // namespace rowtap::kafka

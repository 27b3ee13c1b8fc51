#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sink/kafka/client.h"
#include "sink/kafka/topics.h"

// The records in a checkpoint's topic; see docs/kafka.md.
namespace rowtap::kafka {

inline constexpr std::string_view kCheckpointKey = "checkpoint";
inline constexpr std::string_view kClaimKey = "claim";
inline constexpr std::string_view kClaimValue = R"({"version":1})";

TopicRecipe checkpoint_recipe(const TopicRecipe& of_data);

// The value that stores the pipe's checkpoint.
std::string checkpoint_value(std::string_view position);

// Reads a checkpoint's topic. It connects when it is made, and so while the producer fences.
class CheckpointReader {
 public:
  CheckpointReader(const Cluster& cluster, std::string topic, const StopSignal& abort);

  // The pipe's checkpoint in the last committed record before the claim at that offset.
  std::optional<std::string> last_before(std::int64_t claim);

 private:
  // False if there is no such record from `start` on.
  bool read_last(std::int64_t start, std::int64_t claim, std::optional<std::string>& value);
  [[nodiscard]] std::string position_in(std::string_view value) const;

  const Library& kafka_ = librdkafka();
  std::string name_;
  Client client_;
  Owned<rd_kafka_topic_t> topic_;
};

}  // namespace rowtap::kafka

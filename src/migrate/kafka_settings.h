#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "migrate/settings.h"

namespace rowtap {

// What canal.properties says for all destinations in Canal's Kafka mode.
struct KafkaProducer {
  // As `sink`.
  std::string url;
  // By librdkafka's names. They may hold passwords.
  std::map<std::string, std::string> properties;
  bool hashes_database = true;
};

// One destination's topics and partitions.
struct KafkaRoutes {
  std::string topic;
  std::string dynamic_topic;
  std::string partition_hash;
  std::string partitions_by_topic;
  std::optional<std::int64_t> partitions;
  std::optional<std::int64_t> partition;
};

// It warns of what must be added before the sink can log in. Throws as Settings does, and ErrorKind::kUnsupported for
// messages that are not flat.
KafkaProducer read_kafka_producer(Settings& server, const std::filesystem::path& conf_dir);
KafkaRoutes read_kafka_routes(Settings& settings, const std::string& destination);

}  // namespace rowtap

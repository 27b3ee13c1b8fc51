#include "sink/kafka/checkpoint.h"

#include <algorithm>

#include "base/fail.h"
#include "base/parse_number.h"

namespace rowtap::kafka {
namespace {

constexpr unsigned kVersion = 1;
constexpr std::string_view kVersionField = R"({"version":)";
constexpr std::string_view kPositionField = R"(,"position":)";

Properties consumer_properties() {
  return {{"isolation.level", "read_committed"},
          {"auto.offset.reset", "earliest"},
          {"enable.auto.commit", "false"},
          {"enable.auto.offset.store", "false"},
          {"fetch.min.bytes", "1"},
          // A fetch at the topic's end delays the next one, and the client's end, by this much.
          {"fetch.wait.max.ms", "10"}};
}

std::string_view text_at(const void* data, std::size_t size) { return {static_cast<const char*>(data), size}; }

}  // namespace

TopicRecipe checkpoint_recipe(const TopicRecipe& of_data) {
  return {.may_create = of_data.may_create,
          .partitions = 1,
          .replicas = of_data.replicas,
          // The newest segment is never compacted, and has 1 GiB by default.
          .config = {{"cleanup.policy", "compact"}, {"segment.bytes", "67108864"}}};
}

std::string checkpoint_value(std::string_view position) {
  return fmt::format("{}{}{}{}}}", kVersionField, kVersion, kPositionField, position);
}

CheckpointReader::CheckpointReader(const Cluster& cluster, std::string topic, const StopSignal& abort)
    : name_(std::move(topic)),
      client_(RD_KAFKA_CONSUMER, cluster, consumer_properties(), abort),
      topic_(client_.open_topic(name_)) {}

std::optional<std::string> CheckpointReader::last_before(std::int64_t claim) {
  // Without this, the library may look for the topic's leader only after a second.
  client_.await("find the topic " + name_, [&](int milliseconds) {
    const rd_kafka_metadata_t* metadata = nullptr;
    if (kafka_.metadata(client_.handle(), 0, topic_.get(), &metadata, milliseconds) != RD_KAFKA_RESP_ERR_NO_ERROR) {
      client_.pause();
      return false;
    }
    kafka_.metadata_destroy(metadata);
    return true;
  });
  client_.note_connection();

  // Claims and aborted checkpoints may lie in between, as many as there were starts that failed.
  std::optional<std::string> value;
  for (std::int64_t reach = 16, end = claim; end > 0; reach *= 8) {
    const std::int64_t start = std::max<std::int64_t>(claim - reach, 0);
    if (read_last(start, claim, value)) break;
    end = start;
  }
  return value ? std::optional(position_in(*value)) : std::nullopt;
}

bool CheckpointReader::read_last(std::int64_t start, std::int64_t claim, std::optional<std::string>& value) {
  const std::string doing = "read the checkpoint in the topic " + name_;
  if (kafka_.consume_start(topic_.get(), 0, start) != 0) client_.fail(doing, kafka_.last_error());
  const Owned<rd_kafka_topic_t> consumption(topic_.get(),
                                            [](rd_kafka_topic_t* topic) { librdkafka().consume_stop(topic, 0); });
  bool has_found = false;
  for (std::int64_t offset = -1; offset < claim;) {
    client_.await(doing + ", which another producer's open transaction would hold back", [&](int milliseconds) {
      const Owned<rd_kafka_message_t> record(kafka_.consume(topic_.get(), 0, milliseconds), kafka_.message_destroy);
      if (!record) return false;
      if (record->err != RD_KAFKA_RESP_ERR_NO_ERROR) client_.fail(doing, record->err);
      offset = record->offset;
      if (text_at(record->key, record->key_len) != kCheckpointKey) return true;
      has_found = true;
      value.reset();
      if (record->payload != nullptr) value = text_at(record->payload, record->len);
      return true;
    });
  }
  return has_found;
}

// The pipe compares checkpoints as text, so it gets back the very bytes.
std::string CheckpointReader::position_in(std::string_view value) const {
  std::optional<unsigned> version;
  if (value.starts_with(kVersionField)) {
    value.remove_prefix(kVersionField.size());
    const std::string_view digits = value.substr(0, value.find_first_of(",}"));
    version = parse_number<unsigned>(digits);
    value.remove_prefix(digits.size());
  }
  if (version > kVersion) {
    fail(ErrorKind::kState, "the checkpoint in the topic {} has version {}, from a newer rowtap; run that one", name_,
         version.value_or(0));
  }
  if (version != kVersion || !value.starts_with(kPositionField) || !value.ends_with('}')) {
    fail(ErrorKind::kState, "the topic {} holds a checkpoint that rowtap did not write; set another checkpoint_key",
         name_);
  }
  return std::string(value.substr(kPositionField.size(), value.size() - kPositionField.size() - 1));
}

}  // namespace rowtap::kafka

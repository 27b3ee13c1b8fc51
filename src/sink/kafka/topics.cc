#include "sink/kafka/topics.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/fail.h"
#include "base/parse_number.h"
#include "base/utf8.h"

namespace rowtap::kafka {
namespace {

bool is_topic_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
         letter == '.' || letter == '_' || letter == '-';
}

}  // namespace

std::string with_topic_letters(std::string_view text) {
  std::string name;
  while (!text.empty()) {
    Utf8Char next = first_utf8_char(text);
    if (next.bytes == 0) next = {static_cast<unsigned char>(text.front()), 1};
    name += is_topic_letter(text.front()) ? std::string(1, text.front())
                                          : fmt::format("_u{:04x}", static_cast<std::uint32_t>(next.code));
    text.remove_prefix(next.bytes);
  }
  return name;
}

bool is_topic_name(std::string_view text) {
  return !text.empty() && text.size() <= kLongestTopicName && text != "." && text != ".." &&
         std::ranges::all_of(text, is_topic_letter);
}

const Topic& TopicDirectory::find(const std::string& name, const TopicRecipe& recipe) {
  if (const auto found = topics_.find(name); found != topics_.end()) return found->second;
  Topic topic{.name = name, .handle = client_.open_topic(name)};
  topic.partitions = count_partitions(topic, recipe);
  describe(topic);
  return topics_.emplace(name, std::move(topic)).first->second;
}

std::optional<std::size_t> TopicDirectory::limit_below(const Topic& topic, std::size_t bytes) {
  if (!topic.most_bytes || bytes <= *topic.most_bytes) return {};
  std::size_t& limit = newer_limits_.try_emplace(topic.name, *topic.most_bytes).first->second;
  if (bytes > limit) {
    Topic now{.name = topic.name, .handle = client_.open_topic(topic.name)};
    describe(now);
    limit = now.most_bytes.value_or(limit);
  }
  return bytes > limit ? std::optional(limit) : std::nullopt;
}

std::int32_t TopicDirectory::count_partitions(const Topic& topic, const TopicRecipe& recipe) {
  const std::string doing = "find the topic " + topic.name;
  std::int32_t partitions = 0;
  bool has_created = false;
  client_.await(doing, [&](int milliseconds) {
    const rd_kafka_metadata_t* answer = nullptr;
    rd_kafka_resp_err_t code = kafka_.metadata(client_.handle(), 0, topic.handle.get(), &answer, milliseconds);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
      const Owned<const rd_kafka_metadata_t> metadata(answer, kafka_.metadata_destroy);
      client_.note_connection();
      if (metadata->topic_cnt == 1) {
        code = metadata->topics->err;
        partitions = metadata->topics->partition_cnt;
      }
    }
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR && partitions > 0) return true;
    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED || code == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION) {
      client_.fail(doing, code);
    }
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART && !std::exchange(has_created, true)) {
      if (!recipe.may_create) client_.fail(doing, code, "it does not exist; create it, or set create_topics = true");
      create(topic.name, recipe);
    } else {
      client_.pause();
    }
    return false;
  });
  return partitions;
}

template <typename Request>
Owned<rd_kafka_event_t> TopicDirectory::administer(std::string_view doing, const Request& request) {
  const Owned<rd_kafka_queue_t> queue(kafka_.queue_new(client_.handle()), kafka_.queue_destroy);
  const Owned<rd_kafka_AdminOptions_t> options(kafka_.admin_options_new(client_.handle(), RD_KAFKA_ADMIN_OP_ANY),
                                               kafka_.admin_options_destroy);
  const auto timeout = static_cast<int>(client_.cluster().timeout.count());
  kafka_.admin_options_set_request_timeout(options.get(), timeout, nullptr, 0);
  kafka_.admin_options_set_operation_timeout(options.get(), timeout, nullptr, 0);
  request(options.get(), queue.get());

  Owned<rd_kafka_event_t> answer(nullptr, kafka_.event_destroy);
  client_.await(doing, [&](int milliseconds) {
    answer.reset(kafka_.queue_poll(queue.get(), milliseconds));
    return answer != nullptr;
  });
  return answer;
}

void TopicDirectory::create(const std::string& name, const TopicRecipe& recipe) {
  const std::string doing = "create the topic " + name;
  std::array<char, 256> reason{};
  rd_kafka_NewTopic_t* wanted =
      kafka_.new_topic_new(name.c_str(), recipe.partitions, recipe.replicas, reason.data(), reason.size());
  if (wanted == nullptr) client_.fail(doing, RD_KAFKA_RESP_ERR_INVALID_CONFIG, reason.data());
  const Owned<rd_kafka_NewTopic_t> owner(wanted, kafka_.new_topic_destroy);
  for (const auto& [key, value] : recipe.config) kafka_.new_topic_set_config(wanted, key.c_str(), value.c_str());

  const auto answer = administer(doing, [&](const rd_kafka_AdminOptions_t* options, rd_kafka_queue_t* queue) {
    kafka_.create_topics(client_.handle(), &wanted, 1, options, queue);
  });
  if (const auto code = kafka_.event_error(answer.get()); code != RD_KAFKA_RESP_ERR_NO_ERROR) {
    client_.fail(doing, code, kafka_.event_error_string(answer.get()));
  }
  std::size_t count = 0;
  const rd_kafka_topic_result_t** results = kafka_.create_topics_result_topics(answer.get(), &count);
  for (const rd_kafka_topic_result_t* result : std::span(results, count)) {
    const rd_kafka_resp_err_t code = kafka_.topic_result_error(result);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR && code != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
      client_.fail(doing, code, kafka_.topic_result_error_string(result));
    }
  }
}

void TopicDirectory::describe(Topic& topic) {
  rd_kafka_ConfigResource_t* wanted = kafka_.config_resource_new(RD_KAFKA_RESOURCE_TOPIC, topic.name.c_str());
  const Owned<rd_kafka_ConfigResource_t> owner(wanted, kafka_.config_resource_destroy);
  const auto answer = administer("describe the topic " + topic.name,
                                 [&](const rd_kafka_AdminOptions_t* options, rd_kafka_queue_t* queue) {
                                   kafka_.describe_configs(client_.handle(), &wanted, 1, options, queue);
                                 });
  if (kafka_.event_error(answer.get()) != RD_KAFKA_RESP_ERR_NO_ERROR) return;

  std::size_t count = 0;
  const rd_kafka_ConfigResource_t** resources = kafka_.describe_configs_result_resources(answer.get(), &count);
  if (count != 1) return;
  const rd_kafka_ConfigEntry_t** entries = kafka_.config_resource_configs(*resources, &count);
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    const std::string_view name = kafka_.config_entry_name(entry);
    const char* value = kafka_.config_entry_value(entry);
    if (value == nullptr) continue;
    if (name == "max.message.bytes") topic.most_bytes = parse_number<std::size_t>(value);
    if (name == "cleanup.policy") topic.cleanup_policy = value;
  }
}

}  // namespace rowtap::kafka

#include "sink/kafka/cluster.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/parse_number.h"
#include "base/url.h"
#include "base/words.h"
#include "sink/kafka/library.h"

namespace rowtap::kafka {
namespace {

using namespace std::chrono_literals;

constexpr std::uint16_t kKafkaPort = 9092;
constexpr std::size_t kNowhere = std::string_view::npos;

struct RefusedProperty {
  std::string_view name;
  std::string_view reason;
};
constexpr std::string_view kBreaksOrder = "messages could then be lost or out of order";
constexpr std::string_view kReadsCheckpoint = "the sink sets it to read its checkpoint";
constexpr std::array<RefusedProperty, 19> kRefusedProperties{{
    {"bootstrap.servers", "name the brokers in sink"},
    {"metadata.broker.list", "name the brokers in sink"},
    {"transactional.id", "set checkpoint_key, which names it and the checkpoint's topic"},
    {"partitioner", "use key, partition_by or canal_mq"},
    {"allow.auto.create.topics", "use create_topics"},
    {"queue.buffering.max.messages", "use batch_size"},
    {"queue.buffering.max.kbytes", "use batch_size"},
    {"enable.gapless.guarantee", kBreaksOrder},
    {"queuing.strategy", kBreaksOrder},
    {"delivery.report.only.error", kBreaksOrder},
    {"enabled_events", kBreaksOrder},
    {"isolation.level", kReadsCheckpoint},
    {"group.id", kReadsCheckpoint},
    {"auto.offset.reset", kReadsCheckpoint},
    {"enable.auto.commit", kReadsCheckpoint},
    {"enable.auto.offset.store", kReadsCheckpoint},
    {"enable.partition.eof", kReadsCheckpoint},
    {"debug", "its output may hold secrets"},
    {"test.mock.num.brokers", "a mock broker keeps nothing"},
}};

bool is_secret(std::string_view name) {
  constexpr std::array<std::string_view, 5> kWords{"password", "passphrase", "secret", ".pem", ".config"};
  return std::ranges::any_of(kWords, [name](std::string_view word) { return name.find(word) != kNowhere; });
}

void hide(std::string& text, std::string_view secret) {
  constexpr std::string_view kMask = "***";
  if (secret.empty()) return;
  for (std::size_t at = text.find(secret); at != kNowhere; at = text.find(secret, at + kMask.size())) {
    text.replace(at, secret.size(), kMask);
  }
}

// Any part of a malformed URL may be a password, so the messages quote nothing.
std::vector<Cluster::Broker> read_brokers(std::string_view url, const Section& pipe) {
  const auto require = [&](bool holds, std::string_view problem) {
    if (!holds) pipe.fail("sink", fmt::format("{}; the form is kafka://HOST:PORT,HOST:PORT", problem));
  };
  constexpr std::string_view kScheme = "kafka://";
  require(option_spelling(url).starts_with(kScheme), "it must start with kafka://");
  url.remove_prefix(kScheme.size());
  if (url.ends_with('/')) url.remove_suffix(1);
  require(url.find_first_of("@?") == kNowhere, "logins and options go into `properties`");
  require(url.find('/') == kNowhere, "the topic goes into `topic`");

  std::vector<Cluster::Broker> brokers;
  for (std::string_view host : split_at(',', url)) {
    host = without_blanks(host);
    const Endpoint broker = parse_endpoint(host, kKafkaPort, require);
    brokers.push_back({host.starts_with('[') ? '[' + broker.host + ']' : broker.host, broker.port});
  }
  return brokers;
}

// Lets the library judge properties, and tells what they come to under any of their names.
class PropertyTrial {
 public:
  explicit PropertyTrial(const Section& pipe) : pipe_(pipe) {}

  void set(const std::string& name, const std::string& value) {
    // The library also takes a topic's properties behind this prefix.
    const std::string_view bare = std::string_view(name).substr(name.starts_with("topic.") ? 6 : 0);
    const auto refused = std::ranges::find(kRefusedProperties, bare, &RefusedProperty::name);
    if (refused != kRefusedProperties.end()) refuse(name, refused->reason);
    if (name.find('\0') != kNowhere || value.find('\0') != kNowhere) refuse(name, "it holds a zero byte");

    std::array<char, 512> reason{};
    const rd_kafka_conf_res_t result =
        kafka_.conf_set(conf_.get(), name.c_str(), value.c_str(), reason.data(), reason.size());
    if (result == RD_KAFKA_CONF_UNKNOWN) refuse(name, "librdkafka has no such property; some differ from Java's");
    if (result == RD_KAFKA_CONF_OK) return;
    // The reason may quote a part of the value.
    if (is_secret(name)) refuse(name, "librdkafka does not take it, or its value");
    refuse(name, printable(reason.data()));
  }

  // Empty for a topic's property while none of those has been set.
  [[nodiscard]] std::string get(const char* name) const {
    std::array<char, 64> value{};
    std::size_t size = value.size();
    return kafka_.conf_get(conf_.get(), name, value.data(), &size) == RD_KAFKA_CONF_OK ? value.data() : "";
  }

  [[noreturn]] void refuse(std::string_view name, std::string_view reason) const {
    pipe_.fail("properties", fmt::format("{} is refused: {}", printable(name), reason));
  }

 private:
  const Library& kafka_ = librdkafka();
  const Section& pipe_;
  Owned<rd_kafka_conf_t> conf_{kafka_.conf_new(), kafka_.conf_destroy};
};

}  // namespace

Cluster Cluster::read(const std::string& url, Section& pipe, bool is_exactly_once) {
  Cluster cluster{.brokers = read_brokers(url, pipe), .timeout = pipe.duration("timeout").value_or(30s)};
  if (cluster.timeout < 1s || cluster.timeout > 1h) pipe.fail("timeout", "must be from 1s to 1h");
  cluster.properties = {
      {"client.id", "rowtap"},
      {"acks", "all"},
      {"enable.idempotence", "true"},
      // Up to what a broker reads by default, so that the topic's limit decides.
      {"message.max.bytes", "100000000"},
      // A transaction is a series of small requests, each of which waits for the one before.
      {"socket.nagle.disable", "true"},
  };
  for (auto& [name, value] : pipe.text_table("properties")) {
    const bool is_path = name.starts_with("ssl.") && name.ends_with(".location") && !value.empty() && value != "probe";
    cluster.properties.emplace_back(name, is_path ? pipe.resolve_path(value) : value);
  }

  pipe.origin("sink").blame(librdkafka);
  PropertyTrial trial(pipe);
  for (const auto& [name, value] : cluster.properties) trial.set(name, value);
  if (trial.get("request.required.acks") != "-1") trial.refuse("acks", "unless it is all, messages could be lost");
  cluster.is_idempotent = trial.get("enable.idempotence") == "true";
  if (is_exactly_once && !cluster.is_idempotent) {
    trial.refuse("enable.idempotence", R"(transactions need it; or set delivery = "at-least-once")");
  }
  cluster.compresses = trial.get("compression.codec") != "none";
  cluster.most_message_bytes = parse_number<std::size_t>(trial.get("message.max.bytes")).value_or(0);
  cluster.most_packed_bytes = parse_number<std::size_t>(trial.get("batch.size")).value_or(0);
  return cluster;
}

std::string Cluster::broker_list() const {
  std::string list;
  for (const Broker& broker : brokers)
    list += fmt::format("{}{}:{}", list.empty() ? "" : ",", broker.host, broker.port);
  return list;
}

std::string Cluster::without_secrets(std::string_view text) const {
  std::string shown(text);
  for (const auto& [name, value] : properties) {
    if (!is_secret(name)) continue;
    hide(shown, value);
    // A fault in a list of settings is reported with the rest of the list.
    if (name.ends_with(".config")) {
      for (const std::string_view setting : split_at(' ', value)) hide(shown, setting);
    }
  }
  return printable(shown);
}

}  // namespace rowtap::kafka

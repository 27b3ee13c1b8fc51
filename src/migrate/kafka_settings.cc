#include "migrate/kafka_settings.h"

#include <limits>

#include "base/fail.h"
#include "base/words.h"
#include "migrate/jaas_options.h"

namespace rowtap {
namespace {

class ProducerReader {
 public:
  ProducerReader(Settings& server, std::filesystem::path conf_dir) : server_(&server), conf_dir_(std::move(conf_dir)) {}

  KafkaProducer read() {
    read_brokers();
    set("compression.type", value("compression.type", "compressionType"));
    for (const char* name : {"client.id", "security.protocol"}) set(name, value(name));
    if (option_spelling(value("kerberos.enable", "kafka.kerberos.enable")) == "true") {
      set("security.protocol", "SASL_PLAINTEXT");
      set("sasl.kerberos.service.name", "kafka");
    }
    const auto protocol = producer_.properties.find("security.protocol");
    const std::string layers = protocol == producer_.properties.end() ? "" : option_spelling(protocol->second);
    if (layers.starts_with("sasl")) read_login();
    if (layers.ends_with("ssl")) read_tls();
    return std::move(producer_);
  }

 private:
  // The name of Canal 1.1.4 comes first, as in later ones.
  std::string value(const std::string& name, const std::string& old_name = {}) {
    std::string current = property(name).value_or("");
    const std::string old = old_name.empty() ? "" : server_->literal("canal.mq." + old_name).value_or("");
    return old.empty() ? current : old;
  }

  // As it is handed to Kafka's client.
  std::optional<std::string> property(const std::string& name) {
    std::optional<std::string> old = server_->literal("canal.mq.properties." + name);
    std::optional<std::string> current = server_->literal("kafka." + name);
    return current ? std::move(current) : std::move(old);
  }

  void set(const std::string& name, std::string text) {
    if (!text.empty()) producer_.properties[name] = std::move(text);
  }

  void read_brokers() {
    const std::string list = value("bootstrap.servers", "servers");
    std::string hosts;
    for (std::string_view broker : split_at(',', list)) {
      // Java's client ignores a listener's name.
      if (const std::size_t end = broker.find("://"); end != std::string_view::npos) broker.remove_prefix(end + 3);
      if (!trimmed(broker).empty()) hosts += (hosts.empty() ? "" : ",") + trimmed(broker);
    }
    if (hosts.empty()) server_->fail("kafka.bootstrap.servers", "is not set, though canal.serverMode is kafka");
    producer_.url = "kafka://" + hosts;
  }

  void read_login() {
    const std::string given = value("sasl.mechanism");
    const std::string mechanism = given.empty() ? "GSSAPI" : given;
    set("sasl.mechanism", mechanism);
    if (mechanism == "GSSAPI") {
      set("sasl.kerberos.service.name", value("sasl.kerberos.service.name"));
      return ask_for("sasl.jaas.config", "sasl.kerberos.principal and sasl.kerberos.keytab");
    }
    std::map<std::string, std::string> options = parse_jaas_options(value("sasl.jaas.config"));
    if (options["username"].empty() || options["password"].empty()) {
      return ask_for("sasl.jaas.config",
                     "librdkafka's properties for the login, such as sasl.username and sasl.password");
    }
    set("sasl.username", options["username"]);
    set("sasl.password", options["password"]);
  }

  void read_tls() {
    if (const auto check = property("ssl.endpoint.identification.algorithm")) {
      set("ssl.endpoint.identification.algorithm", check->empty() ? "none" : *check);
    }
    if (const std::string trusted = path("ssl.truststore.location"); !trusted.empty()) {
      if (value("ssl.truststore.type") == "PEM") {
        set("ssl.ca.location", trusted);
      } else {
        ask_for("ssl.truststore.location", "ssl.ca.location, with its certificates as a PEM file");
      }
    }
    const std::string own = path("ssl.keystore.location");
    if (own.empty()) return;
    if (const std::string type = value("ssl.keystore.type"); type == "PEM") {
      set("ssl.certificate.location", own);
      set("ssl.key.location", own);
      set("ssl.key.password", value("ssl.key.password"));
    } else if (type == "PKCS12") {
      set("ssl.keystore.location", own);
      set("ssl.keystore.password", value("ssl.keystore.password"));
    } else {
      ask_for("ssl.keystore.location", "ssl.keystore.location and ssl.keystore.password, with it in PKCS #12 form");
    }
  }

  std::string path(const std::string& name) {
    const std::string text = value(name);
    return text.empty() ? "" : canal_path(conf_dir_, text).string();
  }

  void ask_for(const std::string& name, std::string_view properties) {
    server_->leave("kafka." + name);
    server_->leave("canal.mq.properties." + name);
    server_->warn(
        "kafka." + name,
        fmt::format("can't be carried over. Before the first run, give each pipe's `properties` {}", properties));
  }

  Settings* server_;
  std::filesystem::path conf_dir_;
  KafkaProducer producer_;
};

}  // namespace

KafkaProducer read_kafka_producer(Settings& server, const std::filesystem::path& conf_dir) {
  if (server.choice("canal.mq.flatMessage", {"true", "false"}) == "false") {
    fail(ErrorKind::kUnsupported,
         "canal.mq.flatMessage is false, but rowtap writes only flat messages to Kafka, which consumers of Canal's "
         "protobuf packets can't read. Move them to flat messages, set it to true, and import again");
  }
  KafkaProducer producer = ProducerReader(server, conf_dir).read();
  producer.hashes_database = server.choice("canal.mq.database.hash", {"true", "false"}) == "true";
  return producer;
}

KafkaRoutes read_kafka_routes(Settings& settings, const std::string& destination) {
  constexpr std::int64_t kLargest = std::numeric_limits<std::int32_t>::max();
  KafkaRoutes routes{.topic = settings.text("canal.mq.topic"),
                     .dynamic_topic = settings.text("canal.mq.dynamicTopic"),
                     .partition_hash = settings.text("canal.mq.partitionHash"),
                     .partitions_by_topic = settings.text("canal.mq.dynamicTopicPartitionNum"),
                     .partitions = settings.number("canal.mq.partitionsNum", 1, kLargest),
                     .partition = settings.number("canal.mq.partition", 0, kLargest)};
  if (!routes.dynamic_topic.empty() && !settings.literal("canal.mq.servers").value_or("").empty()) {
    settings.fail("canal.mq.dynamicTopic",
                  "stands beside canal.mq.servers, as in Canal 1.1.4, which sends a change to every rule's topic that "
                  "matches and keeps the dots in their names. rowtap, like later versions, takes the first and writes "
                  "_ for a dot. If that suits your consumers, name the brokers in kafka.bootstrap.servers instead");
  }
  if (!routes.topic.empty()) return routes;
  if (routes.dynamic_topic.empty())
    settings.fail("canal.mq.topic", "is not set; set it, or pass --skip " + destination);
  settings.warn("canal.mq.topic", "is not set, so what dynamicTopic does not match goes to the topic " + destination);
  routes.topic = destination;
  return routes;
}

}  // namespace rowtap

#include "migrate/left_settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/words.h"

namespace rowtap {
namespace {

struct Reason {
  // Beginnings of keys, between blanks.
  std::string_view prefixes;
  std::string_view text;
};

// The first that fits counts.
constexpr std::array kReasons = std::to_array<Reason>({
    {"canal.serverMode canal.mq. kafka. rocketmq. rabbitmq. pulsarmq.", "Nothing is sent to a message queue"},
    {"canal.zkServers", "In this file it counts only for cursors that are kept in ZooKeeper"},
    {"canal.register.", "They count only for TCP clients that look in ZooKeeper"},
    {"canal.admin. canal.metrics. canal.instance.global.manager.",
     "rowtap has its own status, commands and metrics, under [admin]"},
    {"canal.instance.mysql.slaveId", "rowtap takes a random replica id, so it never evicts Canal; see server_id"},
    {"canal.instance.tsdb.", "rowtap keeps its own history of tables, from the start position on"},
    {"canal.instance.connectionCharset", "Each column is decoded in its own character set"},
    {"canal.instance.filter.query.", "Account statements and the original text of DML are not delivered"},
    {"canal.instance.filter.table.error canal.auto.reset.",
     "rowtap stops a pipe at an unknown table or a purged position, and never skips by itself"},
    {"canal.instance.binlog.", "rowtap reads any row image, and stops at DML that is logged as a statement"},
    {"canal.instance.master.tls canal.instance.master.trust canal.instance.master.client canal.instance.standby.ssl "
     "canal.instance.standby.tls canal.instance.standby.trust canal.instance.standby.client",
     "TLS takes PEM files, as options of the source's URL"},
    {"canal.instance.standby. canal.instance.fallbackIntervalInSeconds", "The place on a standby is found by GTID"},
    {"canal.instance.rds. canal.aliyun. canal.instance.multi.stream.",
     "Binlogs in object storage and PolarDB-X streams are not read"},
    {"canal.instance.detecting. canal.instance.network. canal.instance.parser. canal.instance.memory. "
     "canal.instance.transaction. canal.instance.filter.druid. canal.instance.global.lazy canal.file.flush. "
     "canal.zookeeper. "
     "canal.instance.defaultDatabaseName canal.instance.pwdPublicKey canal.auto.scan. canal.withoutNetty canal.id "
     "canal.conf.dir canal.socketChannel",
     "They tune Canal's own workings"},
    {"", "rowtap does not know them"},
});

// In Canal's Kafka mode, these come before those.
constexpr std::array kKafkaReasons = std::to_array<Reason>({
    {"canal.ip canal.port canal.user canal.passwd canal.instance.get.ddl. canal.instance.filter.transaction.",
     "They count only for TCP clients"},
    {"kafka.acks kafka.retries kafka.max.in.flight. canal.mq.acks canal.mq.retries",
     "rowtap always waits for all replicas, and retries in order"},
    {"kafka.ssl. kafka.sasl. kafka.kerberos. canal.mq.kafka.kerberos.",
     "They are not in use, or librdkafka takes them in another form; see `properties`"},
    {"kafka. canal.mq.", "They tune Canal's producer, or are in a file where Canal ignores them"},
    {"rocketmq. rabbitmq. pulsarmq.", "They count only for other message queues"},
});

std::string_view reason_for(std::string_view key, bool is_for_kafka) {
  const auto fits = [&](const Reason& reason) {
    return std::ranges::any_of(split_at(' ', reason.prefixes),
                               [&](std::string_view prefix) { return key.starts_with(prefix); });
  };
  if (is_for_kafka && std::ranges::any_of(kKafkaReasons, fits)) return std::ranges::find_if(kKafkaReasons, fits)->text;
  return std::ranges::find_if(kReasons, fits)->text;
}

// Anything else may be the rest of a password on a line of its own.
bool looks_like_key(std::string_view key, const Property& property) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-';
  };
  return !property.value.empty() && key.find('.') != std::string_view::npos && std::ranges::all_of(key, is_plain);
}

}  // namespace

std::vector<LeftSettings> left_settings(const PropertyFile& file, bool is_for_kafka) {
  std::vector<LeftSettings> groups;
  const auto add = [&](std::string_view reason, std::string key) {
    const auto group = std::ranges::find(groups, reason, &LeftSettings::reason);
    (group != groups.end() ? *group : groups.emplace_back(LeftSettings{file.name, std::string(reason)}))
        .keys.push_back(std::move(key));
  };
  for (const auto& [key, property] : file.properties) {
    const std::string line = fmt::format("line {}", property.line);
    const bool is_blank = trimmed(property.value).empty();
    if (key.starts_with(kMisreadByteOrderMark)) {
      const std::string rest = key.substr(kMisreadByteOrderMark.size()) + property.value;
      if (rest.empty() || rest.front() == '#' || rest.front() == '!') continue;
      add("Java takes a byte-order mark for part of the key, so Canal ignores this too", line);
    } else if (file.used.contains(key) || (is_blank && reason_for(key, is_for_kafka) != kReasons.back().text)) {
      continue;
    } else {
      add(reason_for(key, is_for_kafka), looks_like_key(key, property) ? key : line);
    }
  }
  return groups;
}

}  // namespace rowtap

#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "canal/table_choice.h"
#include "config/section.h"
#include "sink/kafka/canal_rules.h"
#include "sink/kafka/cluster.h"
#include "sink/kafka/topics.h"
#include "sink/message_format.h"
#include "sink/rule_tables.h"
#include "sink/template.h"

namespace rowtap::kafka {

// Where the messages of some tables go.
struct Rule {
  SettingOrigin origin;
  RuleTables tables;
  Template topic;
  std::optional<Template> key;
  std::optional<Template> partition_by;
};

// A Kafka sink's keys; see docs/kafka.md.
struct Options {
  static Options read(const std::string& url, Section& pipe);

  [[nodiscard]] const Rule& rule_for(std::string_view database, std::string_view table, bool ignores_case) const;
  // Empty if delivery is at least once.
  [[nodiscard]] std::string checkpoint_key_of(const std::string& pipe) const;

  bool is_exactly_once = true;
  // Empty unless it is configured.
  std::string checkpoint_key;
  Cluster cluster;
  MessageFormat format;
  std::size_t batch_bytes = 0;
  TopicRecipe recipe;

  rowtap::canal::TableChoice tables;
  Rule default_rule;
  std::vector<Rule> rules;
  std::optional<Template> ddl_topic;
  bool ddl_to_all_partitions = false;
  std::optional<CanalRules> canal;
};

}  // namespace rowtap::kafka

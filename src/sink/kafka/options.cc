#include "sink/kafka/options.h"

#include <algorithm>

namespace rowtap::kafka {
namespace {

constexpr std::size_t kLeastBatchBytes = std::size_t{1} << 10;
constexpr std::size_t kUsualBatchBytes = std::size_t{48} << 20;
constexpr std::size_t kMostBatchBytes = std::size_t{256} << 20;
constexpr std::string_view kTopicLetters = "a topic's name has up to 249 ASCII letters, digits, `.`, `_` and `-`";

std::optional<Template> read_template(Section& section, std::string_view key) {
  std::optional<std::string> text = section.text(key);
  if (!text) return {};
  if (text->empty()) section.fail(key, "it is empty");
  return Template::parse(std::move(*text), section.origin(key));
}

std::optional<Template> read_topic(Section& section, std::string_view key) {
  std::optional<Template> topic = read_template(section, key);
  if (!topic) return {};
  if (topic->depends_on_row()) section.fail(key, "a topic's only placeholders are {db} and {table}");
  if (!is_topic_name(BoundTemplate(*topic, {.database = "d", .name = "t"}, Escaping::kNever).tail())) {
    section.fail(key, kTopicLetters);
  }
  return topic;
}

Rule read_rule(Section& section, Rule rule) {
  rule.origin = section.origin();
  if (auto topic = read_topic(section, "topic")) rule.topic = std::move(*topic);
  if (auto key = read_template(section, "key")) rule.key = std::move(key);
  if (auto partition_by = read_template(section, "partition_by")) rule.partition_by = std::move(partition_by);
  if (rule.key) rule.key->require_separators();
  return rule;
}

Rule read_rule_for_tables(Section& section, const Rule& inherited) {
  Rule rule = read_rule(section, inherited);
  const std::vector<std::string> patterns = section.texts("table").value_or(std::vector<std::string>());
  if (patterns.empty()) section.fail_missing("table", "name the tables that the rule is for");
  rule.tables = section.origin("table").blame([&] { return RuleTables(TableFilter(patterns, {})); });
  return rule;
}

TopicRecipe read_recipe(Section& pipe) {
  return {
      .may_create = pipe.flag("create_topics").value_or(true),
      .partitions =
          static_cast<int>(pipe.integer("partitions", 1, kMostPartitions).value_or(TopicRecipe::kBrokersChoice)),
      .replicas = static_cast<int>(pipe.integer("replication_factor", 1, 1000).value_or(TopicRecipe::kBrokersChoice)),
      .config = pipe.text_table("topic_config")};
}

void read_delivery(Section& pipe, Options& options) {
  options.is_exactly_once = pipe.choice("delivery", {"exactly-once", "at-least-once"}) != "at-least-once";
  if (const std::optional<std::string> key = pipe.text("checkpoint_key")) {
    if (!options.is_exactly_once) pipe.fail("checkpoint_key", "at least once, the checkpoint is in the data directory");
    if (!is_topic_name(*key)) pipe.fail("checkpoint_key", kTopicLetters);
    options.checkpoint_key = *key;
  }
  options.batch_bytes = pipe.bytes("batch_size").value_or(kUsualBatchBytes);
  if (options.batch_bytes < kLeastBatchBytes || options.batch_bytes > kMostBatchBytes) {
    pipe.fail("batch_size", "must be from 1KiB to 256MiB");
  }
}

void read_routes(Section& pipe, Options& options) {
  options.default_rule = read_rule(pipe, {.topic = Template::parse("{db}.{table}", pipe.origin("sink"))});
  for (Section& section : pipe.sections("rule")) {
    options.rules.push_back(read_rule_for_tables(section, options.default_rule));
  }
  options.ddl_topic = read_topic(pipe, "ddl_topic");
  options.ddl_to_all_partitions = pipe.flag("ddl_to_all_partitions").value_or(false);

  if (std::optional<Section> section = pipe.section("canal_mq")) {
    for (const std::string_view key : {"partition_by", "ddl_topic", "rule"}) {
      if (pipe.has(key)) pipe.fail(key, "canal_mq chooses topics and partitions; leave one of the two out");
    }
    options.canal.emplace(*section, TimeZone::find(options.format.time_zone).value_or(TimeZone()));
  }
}

}  // namespace

Options Options::read(const std::string& url, Section& pipe) {
  Options options;
  read_delivery(pipe, options);
  options.cluster = Cluster::read(url, pipe, options.is_exactly_once);
  options.format = read_keyed_message_format(pipe);
  options.recipe = read_recipe(pipe);
  options.tables = rowtap::canal::TableChoice::read(pipe);
  read_routes(pipe, options);
  // One message can't be in order with the changes of both keys.
  if (!options.format.split_key_changes && !options.canal) options.format.split_key_changes = true;
  return options;
}

const Rule& Options::rule_for(std::string_view database, std::string_view table, bool ignores_case) const {
  const auto rule =
      std::ranges::find_if(rules, [&](const Rule& each) { return each.tables.has(database, table, ignores_case); });
  return table.empty() || rule == rules.end() ? default_rule : *rule;
}

std::string Options::checkpoint_key_of(const std::string& pipe) const {
  if (!is_exactly_once) return {};
  return checkpoint_key.empty() ? "rowtap.checkpoint." + pipe : checkpoint_key;
}

}  // namespace rowtap::kafka

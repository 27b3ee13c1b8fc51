#include "sink/kafka/canal_rules.h"

#include <algorithm>
#include <cstdlib>

#include "base/fail.h"
#include "base/parse_number.h"
#include "base/utf8.h"
#include "base/words.h"
#include "charset/name_case.h"
#include "format/canal/values.h"
#include "sink/kafka/topics.h"

namespace rowtap::kafka {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

// String.hashCode(), which is over UTF-16.
std::uint32_t java_hash(std::string_view text) {
  std::uint32_t hash = 0;
  while (!text.empty()) {
    const auto [code, bytes] = first_utf8_char(text);
    text.remove_prefix(std::max<std::size_t>(bytes, 1));
    if (code > 0xffff) hash = 31 * hash + (0xd800 + ((code - 0x10000) >> 10));
    hash = 31 * hash + (code > 0xffff ? 0xdc00 + (code & 0x3ff) : code);
  }
  return hash;
}

std::int32_t partition_for(std::uint32_t hash, std::int32_t partitions) {
  return std::abs(static_cast<std::int32_t>(hash) % partitions);
}

std::vector<std::string> rules_in(std::string text) {
  std::ranges::replace(text, ',', ';');
  std::vector<std::string> rules;
  for (const std::string_view rule : split_at(';', text)) {
    if (!rule.empty()) rules.emplace_back(rule);
  }
  return rules;
}

}  // namespace

std::int32_t CanalHash::partition_of(const Table& table, Row row, Buffer& scratch) const {
  if (fixed_) return *fixed_;
  std::uint32_t hash = seed_;
  for (const std::size_t column : columns_) {
    hash ^= java_hash(canal::text_of(row[column], table.columns[column].type, zone_, scratch));
  }
  return partition_for(hash, partitions_);
}

CanalRules::Pattern::Pattern(std::string_view text, const SettingOrigin& origin) {
  if (text.find_first_of("*?+|(){}[]\\$^") == kNowhere) {
    name_ = lower_name(text);
  } else {
    expression_ = origin.blame([text] { return canal::NameFilter(text); });
  }
}

bool CanalRules::Pattern::matches(std::string_view name) const {
  return is_name() ? lower_name(name) == name_ : expression_.matches(name);
}

CanalRules::CanalRules(Section& section, TimeZone zone)
    : partitions_(section.integer("partitions_num", 1, kMostPartitions).value_or(1)),
      partition_(section.integer("partition", 0, kMostPartitions - 1).value_or(0)),
      hashes_database_(section.flag("database_hash").value_or(true)),
      zone_(std::move(zone)) {
  const auto read = [&](std::string_view key, auto add) {
    for (const std::string& rule : rules_in(section.text(key).value_or(""))) (this->*add)(rule, section.origin(key));
  };
  read("dynamic_topic", &CanalRules::add_topic_rule);
  read("partition_hash", &CanalRules::add_hash_rule);
  read("dynamic_topic_partition_num", &CanalRules::add_count_rule);
}

void CanalRules::add_topic_rule(std::string_view text, const SettingOrigin& origin) {
  std::optional<std::string> topic;
  if (const std::size_t colon = text.find(':'); colon != kNowhere) {
    topic = without_blanks(text.substr(0, colon));
    text = without_blanks(text.substr(colon + 1));
    if (topic->empty() || text.empty()) origin.fail("a rule is malformed; write PATTERN or TOPIC:PATTERN");
  }
  topic_rules_.push_back({Pattern(text, origin), text.find("\\.") != kNowhere, std::move(topic)});
}

void CanalRules::add_hash_rule(std::string_view text, const SettingOrigin& origin) {
  const std::size_t colon = text.rfind(':');
  if (colon == 0) origin.fail("a rule is malformed; write PATTERN, PATTERN:$pk$ or PATTERN:a^b");
  HashRule& rule = hash_rules_.emplace_back(HashRule{Pattern(text.substr(0, colon), origin)});
  if (colon == kNowhere) return;
  const std::string_view columns = text.substr(colon + 1);
  rule.source = lower_name(columns) == "$pk$" ? HashRule::Source::kPrimaryKey : HashRule::Source::kColumns;
  for (const std::string_view column : split_at('^', columns)) rule.columns.emplace_back(column);
}

void CanalRules::add_count_rule(std::string_view text, const SettingOrigin& origin) {
  const std::size_t colon = text.rfind(':');
  const std::int32_t count = parse_number<std::int32_t>(text.substr(colon + 1)).value_or(0);
  if (colon == 0 || colon == kNowhere || count < 1 || count > kMostPartitions) {
    origin.fail(
        fmt::format("a rule is malformed; write TOPIC_PATTERN:COUNT, with a count from 1 to {}", kMostPartitions));
  }
  count_rules_.push_back({Pattern(text.substr(0, colon), origin), count});
}

std::optional<std::string> CanalRules::dynamic_topic_of(std::string_view name) const {
  // So a database with a dot in its name passes for a table, as in Canal.
  const bool is_table = name.find('.') != kNowhere;
  for (const TopicRule& rule : topic_rules_) {
    if ((rule.pattern.is_name() || rule.is_for_tables == is_table) && rule.pattern.matches(name)) {
      return rule.topic.value_or(lower_name(name));
    }
  }
  return {};
}

std::string CanalRules::topic_of(std::string_view database, std::string_view table, std::string otherwise) const {
  if (topic_rules_.empty()) return otherwise;
  std::optional<std::string> dynamic;
  if (!database.empty() && !table.empty()) {
    dynamic = dynamic_topic_of(fmt::format("{}.{}", database, table));
    if (!dynamic) dynamic = dynamic_topic_of(database);
  }
  std::string topic = dynamic.value_or(std::move(otherwise));
  std::ranges::replace(topic, '.', '_');
  return topic;
}

std::int32_t CanalRules::partitions_of(std::string_view topic) const {
  if (hash_rules_.empty()) return partition_ + 1;
  for (const CountRule& rule : count_rules_) {
    if (rule.pattern.matches(topic)) return rule.partitions;
  }
  return partitions_;
}

CanalHash CanalRules::hash_of(const Table& table, std::string_view topic) const {
  const std::string name = table.database + '.' + table.name;
  const auto rule = std::ranges::find_if(hash_rules_, [&](const HashRule& each) { return each.pattern.matches(name); });
  CanalHash hash;
  hash.partitions_ = partitions_of(topic);
  hash.seed_ = hashes_database_ ? java_hash(table.database) : 0;
  hash.zone_ = zone_;
  if (rule == hash_rules_.end()) {
    hash.fixed_ = partition_of_statements();
  } else if (rule->source == HashRule::Source::kTableName) {
    hash.fixed_ = partition_for(java_hash(table.name), hash.partitions_);
  } else if (rule->source == HashRule::Source::kPrimaryKey) {
    hash.columns_ = table.primary_key;
  } else {
    for (const std::string& wanted : rule->columns) {
      const auto column = std::ranges::find(table.columns, wanted, &Column::name);
      if (column != table.columns.end()) hash.columns_.push_back(column - table.columns.begin());
    }
  }
  return hash;
}

}  // namespace rowtap::kafka

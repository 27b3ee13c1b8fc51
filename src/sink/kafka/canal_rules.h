#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/time_zone.h"
#include "canal/name_filter.h"
#include "config/section.h"
#include "rowtap/change.h"

namespace rowtap::kafka {

// Canal's choice of a partition for the rows of one table.
class CanalHash {
 public:
  // The columns that it reads.
  [[nodiscard]] const std::vector<std::size_t>& columns() const noexcept { return columns_; }
  [[nodiscard]] std::int32_t partition_of(const Table& table, Row row, Buffer& scratch) const;

 private:
  friend class CanalRules;

  std::optional<std::int32_t> fixed_;
  std::uint32_t seed_ = 0;
  std::vector<std::size_t> columns_;
  std::int32_t partitions_ = 1;
  TimeZone zone_;
};

// The topics and partitions that Canal gives flat messages. Immutable.
class CanalRules {
 public:
  CanalRules(Section& section, TimeZone zone);

  // `otherwise` is canal.mq.topic.
  [[nodiscard]] std::string topic_of(std::string_view database, std::string_view table, std::string otherwise) const;
  // How many the topic must have.
  [[nodiscard]] std::int32_t partitions_of(std::string_view topic) const;
  [[nodiscard]] std::int32_t partition_of_statements() const noexcept { return hash_rules_.empty() ? partition_ : 0; }
  [[nodiscard]] CanalHash hash_of(const Table& table, std::string_view topic) const;

 private:
  // A name, or a regular expression.
  class Pattern {
   public:
    Pattern(std::string_view text, const SettingOrigin& origin);
    [[nodiscard]] bool is_name() const noexcept { return expression_.empty(); }
    [[nodiscard]] bool matches(std::string_view name) const;

   private:
    std::string name_;
    canal::NameFilter expression_;
  };
  struct TopicRule {
    Pattern pattern;
    bool is_for_tables = false;
    // Else it is the name that matched.
    std::optional<std::string> topic;
  };
  struct HashRule {
    enum class Source : std::uint8_t { kTableName, kPrimaryKey, kColumns };
    Pattern pattern;
    Source source = Source::kTableName;
    std::vector<std::string> columns;
  };
  struct CountRule {
    Pattern pattern;
    std::int32_t partitions = 0;
  };

  void add_topic_rule(std::string_view text, const SettingOrigin& origin);
  void add_hash_rule(std::string_view text, const SettingOrigin& origin);
  void add_count_rule(std::string_view text, const SettingOrigin& origin);
  [[nodiscard]] std::optional<std::string> dynamic_topic_of(std::string_view name) const;

  std::vector<TopicRule> topic_rules_;
  std::vector<HashRule> hash_rules_;
  std::vector<CountRule> count_rules_;
  std::int32_t partitions_;
  std::int32_t partition_;
  bool hashes_database_;
  TimeZone zone_;
};

}  // namespace rowtap::kafka

#include "sink/kafka/route.h"

#include "sink/kafka/library.h"

namespace rowtap::kafka {
namespace {

constexpr std::string_view kMissingName = "_ddl";

// As the Java client does it.
std::int32_t murmur2_partition(std::string_view text, std::int32_t partitions) {
  return librdkafka().msg_partitioner_murmur2(nullptr, text.empty() ? "" : text.data(), text.size(), partitions,
                                              nullptr, nullptr);
}

Table names_only(std::string_view database, std::string_view table) {
  return {.database = std::string(database.empty() ? kMissingName : database),
          .name = std::string(table.empty() ? kMissingName : table)};
}

std::string topic_for(const Options& options, const Template& topic, std::string_view database,
                      std::string_view table) {
  std::string name = BoundTemplate(topic, names_only(database, table), Escaping::kNever).tail();
  return with_topic_letters(options.canal ? options.canal->topic_of(database, table, std::move(name)) : name);
}

}  // namespace

TableRoute::TableRoute(const Options& options, const Table& table, bool ignores_case) {
  const Rule& rule = options.rule_for(table.database, table.name, ignores_case);
  topic_ = topic_for(options, rule.topic, table.database, table.name);
  const auto read = [this](const auto& reader) {
    columns_.insert(columns_.end(), reader.columns().begin(), reader.columns().end());
  };
  if (rule.key) read(key_.emplace(*rule.key, table, Escaping::kIfComposite));
  if (options.canal) {
    read(canal_hash_.emplace(options.canal->hash_of(table, topic_)));
  } else if (rule.partition_by) {
    read(partition_by_.emplace(*rule.partition_by, table, Escaping::kIfComposite));
  } else if (!rule.key && table.primary_key.empty()) {
    partition_by_.emplace(Template::parse("{db}.{table}", {}), table, Escaping::kNever);
  }
}

std::optional<std::string_view> TableRoute::key_of(Row row, Buffer& scratch) const {
  if (!key_) return {};
  key_->render(row, scratch);
  return scratch.text();
}

std::int32_t TableRoute::partition_of(const Table& table, Row row, std::string_view key, std::int32_t partitions,
                                      Buffer& scratch) const {
  if (canal_hash_) return canal_hash_->partition_of(table, row, scratch);
  if (!partition_by_) return murmur2_partition(key, partitions);
  partition_by_->render(row, scratch);
  return murmur2_partition(scratch.text(), partitions);
}

StatementRoute::StatementRoute(const Options& options, const Change& change, bool ignores_case) {
  const bool has_new_name = options.canal && !change.new_table_name.empty();
  const std::string_view database = has_new_name ? change.new_database : change.database;
  const std::string_view table = has_new_name ? change.new_table_name : change.table_name;
  const Table names = names_only(database, table);
  hashed_text_ = name_ = names.database + '.' + names.name;

  const Rule& rule = options.rule_for(database, table, ignores_case);
  const bool has_own_topic = options.ddl_topic && change.operation != Operation::kTruncate;
  topic_ = topic_for(options, has_own_topic ? *options.ddl_topic : rule.topic, database, table);

  const std::optional<Template>& of_rows = rule.partition_by ? rule.partition_by : rule.key;
  if (options.canal) {
    partition_ = options.canal->partition_of_statements();
  } else if (has_own_topic || table.empty()) {
    partition_ = 0;
  } else if (of_rows && !of_rows->depends_on_row()) {
    hashed_text_ = BoundTemplate(*of_rows, names, Escaping::kNever).tail();
  }
}

std::int32_t StatementRoute::partition(std::int32_t partitions) const {
  return partition_ ? *partition_ : murmur2_partition(hashed_text_, partitions);
}

}  // namespace rowtap::kafka

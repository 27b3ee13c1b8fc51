#include "sink/kafka/batch_builder.h"

#include <algorithm>

#include "base/fail.h"
#include "base/words.h"
#include "change/row_images.h"
#include "sink/kafka/producer.h"

namespace rowtap::kafka {
namespace {

// Each DDL statement makes new tables.
constexpr std::size_t kMostBindings = 4096;

[[noreturn]] void refuse_unlogged(const Table& table, std::size_t column) {
  throw Refusal{
      fmt::format("the server did not log its column {}, which is needed for the message's key or partition; "
                  "run SET GLOBAL binlog_row_image = 'FULL'",
                  printable(table.columns[column].name))};
}

std::optional<std::size_t> first_absent(Row row, const std::vector<std::size_t>& columns) {
  const auto found = std::ranges::find_if(columns, [row](std::size_t column) { return row[column].is_absent(); });
  return found == columns.end() ? std::nullopt : std::optional(*found);
}

bool changes_any(const Change& update, const std::vector<std::size_t>& columns) {
  if (const auto column = first_absent(update.before, columns)) refuse_unlogged(*update.table, *column);
  return std::ranges::any_of(columns, [&](std::size_t column) {
    return !update.after[column].is_absent() && !is_same_value(update.before[column], update.after[column]);
  });
}

}  // namespace

BatchBuilder::BatchBuilder(const Options& options, const SinkContext& context, TopicDirectory& topics)
    : options_(options),
      context_(context),
      topics_(topics),
      checkpoint_topic_(options.checkpoint_key_of(context.pipe)),
      messages_(options.format, context) {}

void BatchBuilder::add(const Change& change, Batch& batch) {
  const std::size_t bytes = batch.bytes.size();
  const std::size_t records = batch.records.size();
  try {
    change.table == nullptr ? add_statement(change, batch) : add_row_change(change, batch);
  } catch (const Refusal&) {
    batch.bytes.truncate(bytes);
    batch.records.resize(records);
    throw;
  }
  ++batch.changes;
}

const BatchBuilder::Binding& BatchBuilder::binding_of(const Table& table) {
  if (const auto found = bindings_.find(table.serial); found != bindings_.end() && table.serial != 0) {
    return found->second;
  }
  if (bindings_.size() >= kMostBindings) bindings_.clear();
  Binding binding{TableRoute(options_, table, context_.ignores_case)};
  binding.topic = &find_topic(binding.route.topic());
  return bindings_.insert_or_assign(table.serial, std::move(binding)).first->second;
}

const Topic& BatchBuilder::find_topic(const std::string& name) {
  if (!is_topic_name(name)) throw Refusal{fmt::format("{} can't be a topic's name; change `topic`", name)};
  if (name == checkpoint_topic_) throw Refusal{fmt::format("the topic {} is the checkpoint's; change `topic`", name)};
  const std::int32_t needed = options_.canal ? options_.canal->partitions_of(name) : 1;
  TopicRecipe recipe = options_.recipe;
  if (needed > 1) recipe.partitions = std::max(recipe.partitions, needed);
  const Topic& topic = topics_.find(name, recipe);
  if (topic.partitions < needed) {
    fail(ErrorKind::kSink, "canal_mq needs {} partitions, but the topic {} has {}; add to them", needed, name,
         topic.partitions);
  }
  return topic;
}

void BatchBuilder::add_statement(const Change& change, Batch& batch) {
  for (const Message& message : messages_.of(change)) {
    const StatementRoute route(options_, change, context_.ignores_case);
    const Topic& topic = find_topic(route.topic());
    std::optional<std::string_view> key;
    if (message.key.empty() && topic.cleanup_policy.find("compact") != std::string::npos) key = route.name();
    append(message, key, topic, options_.ddl_to_all_partitions ? 0 : route.partition(topic.partitions), batch);
    for (Record copy = batch.records.back(); options_.ddl_to_all_partitions && ++copy.partition < topic.partitions;) {
      batch.records.push_back(copy);
    }
  }
}

void BatchBuilder::add_row_change(const Change& change, Batch& batch) {
  const Binding& binding = binding_of(*change.table);
  const bool may_split = change.operation == Operation::kUpdate && options_.format.split_key_changes.value_or(false);
  // Where the primary key changes, the format splits the update.
  if (may_split && changes_any(change, binding.route.columns()) && !changes_primary_key(change)) {
    return add_move(change, binding, batch);
  }
  add_rows(change, binding, batch);
}

void BatchBuilder::add_move(const Change& update, const Binding& binding, Batch& batch) {
  Change removal = update;
  removal.operation = Operation::kDelete;
  removal.after = {};
  removal.last = false;
  add_rows(removal, binding, batch);

  std::vector<Value> whole_row;
  Change insertion = update;
  insertion.operation = Operation::kInsert;
  insertion.before = {};
  insertion.after = filled_from(update.before, update.after, whole_row);
  if (const auto absent = std::ranges::find_if(insertion.after, &Value::is_absent); absent != insertion.after.end()) {
    throw Refusal{
        fmt::format("the row moves to another key or partition, but the server did not log its column {}; run "
                    "SET GLOBAL binlog_row_image = 'FULL', or set split_key_changes = false",
                    printable(update.table->columns[absent - insertion.after.begin()].name))};
  }
  add_rows(insertion, binding, batch);
}

void BatchBuilder::add_rows(const Change& change, const Binding& binding, Batch& batch) {
  const TableRoute& route = binding.route;
  for (const Message& message : messages_.of(change)) {
    Row row = message.row;
    if (first_absent(row, route.columns())) {
      row = filled_from(change.before, row, filled_row_);
      if (const auto column = first_absent(row, route.columns())) refuse_unlogged(*change.table, *column);
    }
    const std::optional<std::string_view> key = route.key_of(row, key_);
    const std::int32_t partition =
        route.partition_of(*change.table, row, key.value_or(message.key), binding.topic->partitions, scratch_);
    append(message, key, *binding.topic, partition, batch);
  }
}

// `key` replaces the message's own.
void BatchBuilder::append(const Message& message, std::optional<std::string_view> key, const Topic& topic,
                          std::int32_t partition, Batch& batch) const {
  const std::string_view key_bytes = key.value_or(message.key);
  const std::size_t size =
      key_bytes.size() + message.value.size() + message.header_name.size() + message.header_value.size();
  // What may fit is left to the broker.
  const Cluster& cluster = options_.cluster;
  if (const auto limit = cluster.compresses ? std::nullopt : topics_.limit_below(topic, size)) {
    throw Refusal{too_large(topic, size, fmt::format("its max.message.bytes of {}", *limit))};
  }
  if (size > cluster.most_message_bytes) {
    throw Refusal{
        too_large(topic, size, fmt::format("the property message.max.bytes of {}", cluster.most_message_bytes))};
  }

  batch.records.push_back({.topic = &topic,
                           .offset = batch.bytes.size(),
                           .partition = partition,
                           .change = batch.changes,
                           .key_size = static_cast<std::uint32_t>(key_bytes.size()),
                           .value_size = static_cast<std::uint32_t>(message.value.size()),
                           .header_name_size = static_cast<std::uint32_t>(message.header_name.size()),
                           .header_value_size = static_cast<std::uint32_t>(message.header_value.size()),
                           .has_key = key.has_value() || !key_bytes.empty()});
  batch.bytes.append(key_bytes);
  batch.bytes.append(message.value);
  batch.bytes.append(message.header_name);
  batch.bytes.append(message.header_value);
}

}  // namespace rowtap::kafka

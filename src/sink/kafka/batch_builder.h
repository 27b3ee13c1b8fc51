#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "pipe/sink.h"
#include "sink/kafka/batch.h"
#include "sink/kafka/options.h"
#include "sink/kafka/route.h"
#include "sink/kafka/topics.h"
#include "sink/message_format.h"

namespace rowtap::kafka {

// Turns changes into records with their topics and partitions. All that it is given must outlive it.
class BatchBuilder {
 public:
  BatchBuilder(const Options& options, const SinkContext& context, TopicDirectory& topics);

  // A Refusal leaves the batch as it was.
  void add(const Change& change, Batch& batch);

 private:
  struct Binding {
    TableRoute route;
    const Topic* topic = nullptr;
  };

  const Binding& binding_of(const Table& table);
  const Topic& find_topic(const std::string& name);
  void add_statement(const Change& change, Batch& batch);
  void add_row_change(const Change& change, Batch& batch);
  // As a delete and an insert.
  void add_move(const Change& update, const Binding& binding, Batch& batch);
  void add_rows(const Change& change, const Binding& binding, Batch& batch);
  void append(const Message& message, std::optional<std::string_view> key, const Topic& topic, std::int32_t partition,
              Batch& batch) const;

  const Options& options_;
  const SinkContext& context_;
  TopicDirectory& topics_;
  std::string checkpoint_topic_;
  SinkMessages messages_;

  std::unordered_map<std::uint64_t, Binding> bindings_;
  std::vector<Value> filled_row_;
  Buffer key_;
  Buffer scratch_;
};

}  // namespace rowtap::kafka

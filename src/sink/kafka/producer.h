#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sink/kafka/batch.h"
#include "sink/kafka/client.h"
#include "sink/kafka/topics.h"

namespace rowtap::kafka {

// A broker's size limit holds for all the messages that are sent to a partition at once. Where a topic's limit can't be
// asked for, this keeps what its refusals have shown. It outlasts producers, and is safe to share between threads.
class PackingLimits {
 public:
  [[nodiscard]] std::size_t of(const Topic& topic, const Cluster& cluster) const;
  void lower(const Topic& topic, std::size_t bytes);

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::size_t> learned_;
};

// Why a message of that size is refused. `limit` is the setting that it exceeds.
std::string too_large(const Topic& topic, std::size_t bytes, std::string_view limit);

// Writes batches, one at a time. After an exception it is of no more use. It must not outlive a batch that failed.
class Producer {
 public:
  // Without a `checkpoint_key` it uses no transactions.
  Producer(const Cluster& cluster, const std::string& checkpoint_key, PackingLimits& limits, const StopSignal& abort);
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;
  ~Producer();

  // Another thread may use these while a batch is written.
  Client& client() noexcept { return client_; }
  TopicDirectory& topics() noexcept { return topics_; }

  // Fences earlier writers, and commits a claim in the checkpoint's topic. Returns its offset.
  std::int64_t claim(const Topic& checkpoints);
  // Returns when the batch has taken effect. Throws a Refusal for a message that Kafka will never take.
  void write(const Batch& batch);

 private:
  struct Failure {
    rd_kafka_resp_err_t code;
    // Null for a record in the checkpoint's topic.
    const Record* record;
  };

  void note_report(const rd_kafka_message_t& message);
  void begin(std::string_view key, std::string_view value);
  void commit();
  void await_transaction(std::string_view doing, rd_kafka_error_t* (*call)(rd_kafka_t*, int));
  void make_room(const Record& record);
  void produce(const Batch& batch, const Record& record);
  void give_up(Failure failure);
  void flush();
  [[noreturn]] void fail_for(const std::vector<Failure>& failures);
  [[noreturn]] void fail_for_size(const std::vector<const Record*>& records);

  const Library& kafka_ = librdkafka();
  const Cluster& cluster_;
  PackingLimits& limits_;

  std::mutex mutex_;
  std::vector<Failure> failures_;
  std::int64_t checkpoint_offset_ = -1;

  Client client_;
  TopicDirectory topics_{client_};
  const Topic* checkpoints_ = nullptr;
  bool is_in_transaction_ = false;

  const Topic* packing_topic_ = nullptr;
  std::size_t packing_limit_ = 0;
  // Since the last flush, for the partitions of topics with a low limit.
  std::map<std::pair<const Topic*, std::int32_t>, std::size_t> packed_bytes_;
};

}  // namespace rowtap::kafka

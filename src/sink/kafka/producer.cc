#include "sink/kafka/producer.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "pipe/sink.h"
#include "sink/kafka/checkpoint.h"

namespace rowtap::kafka {
namespace {

// The most that Kafka's format adds to a message with one header, and to the messages that travel together.
constexpr std::size_t kRecordOverhead = 46;
constexpr std::size_t kPackOverhead = 61;

constexpr int kAbortMilliseconds = 1000;

Properties producer_properties(const Cluster& cluster, const std::string& checkpoint_key) {
  // The batch bounds the queue.
  Properties properties{{"queue.buffering.max.messages", "10000000"}, {"queue.buffering.max.kbytes", "2147483647"}};
  if (!checkpoint_key.empty()) {
    properties.emplace_back("transactional.id", checkpoint_key);
  } else if (cluster.is_idempotent) {
    properties.emplace_back("enable.gapless.guarantee", "true");
  } else {
    properties.emplace_back("max.in.flight.requests.per.connection", "1");
  }
  return properties;
}

// The library's declarations lack a const here, but it only reads.
template <typename Object>
void* for_library(const Object* object) {
  return const_cast<Object*>(object);
}

// These follow from another failure.
bool is_consequence(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR__PURGE_QUEUE || code == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT ||
         code == RD_KAFKA_RESP_ERR__STATE || code == RD_KAFKA_RESP_ERR__FATAL;
}

bool is_for_size(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE;
}

}  // namespace

std::size_t PackingLimits::of(const Topic& topic, const Cluster& cluster) const {
  const std::size_t known = std::min(cluster.most_packed_bytes, topic.most_bytes.value_or(SIZE_MAX));
  const std::lock_guard lock(mutex_);
  const auto found = learned_.find(topic.name);
  return found == learned_.end() ? known : std::min(known, found->second);
}

void PackingLimits::lower(const Topic& topic, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  learned_[topic.name] = bytes;
}

std::string too_large(const Topic& topic, std::size_t bytes, std::string_view limit) {
  return fmt::format("its message of {} bytes for the topic {} is too large for {}; raise that, or drop columns", bytes,
                     topic.name, limit);
}

Producer::Producer(const Cluster& cluster, const std::string& checkpoint_key, PackingLimits& limits,
                   const StopSignal& abort)
    : cluster_(cluster),
      limits_(limits),
      client_(RD_KAFKA_PRODUCER, cluster, producer_properties(cluster, checkpoint_key), abort,
              [this](const rd_kafka_message_t& message) { note_report(message); }) {}

Producer::~Producer() {
  // Consumers would wait for it until the next writer comes, or it times out.
  if (is_in_transaction_) kafka_.error_destroy(kafka_.abort_transaction(client_.handle(), kAbortMilliseconds));
  kafka_.purge(client_.handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING);
}

void Producer::note_report(const rd_kafka_message_t& message) {
  const auto* record = static_cast<const Record*>(message._private);
  if (message.err == RD_KAFKA_RESP_ERR_NO_ERROR && record != nullptr) return;
  const std::lock_guard lock(mutex_);
  if (message.err == RD_KAFKA_RESP_ERR_NO_ERROR) {
    checkpoint_offset_ = message.offset;
  } else {
    failures_.push_back({message.err, record});
  }
}

std::int64_t Producer::claim(const Topic& checkpoints) {
  checkpoints_ = &checkpoints;
  await_transaction("begin to use transactions", kafka_.init_transactions);
  begin(kClaimKey, kClaimValue);
  flush();
  commit();
  const std::lock_guard lock(mutex_);
  // As after a retry that the broker took for a duplicate.
  if (checkpoint_offset_ < 0) client_.fail("claim the checkpoint", RD_KAFKA_RESP_ERR__FAIL, "its offset is unknown");
  return checkpoint_offset_;
}

void Producer::write(const Batch& batch) {
  // It comes first, so that one request adds all partitions to the transaction.
  if (checkpoints_ != nullptr) begin(kCheckpointKey, batch.checkpoint);
  for (const Record& record : batch.records) {
    make_room(record);
    produce(batch, record);
  }
  flush();
  if (checkpoints_ != nullptr) commit();
}

void Producer::begin(std::string_view key, std::string_view value) {
  await_transaction("begin a transaction",
                    [](rd_kafka_t* handle, int) { return librdkafka().begin_transaction(handle); });
  is_in_transaction_ = true;
  if (kafka_.produce(checkpoints_->handle.get(), 0, 0, for_library(value.data()), value.size(), key.data(), key.size(),
                     nullptr) != 0) {
    give_up({kafka_.last_error(), nullptr});
  }
}

void Producer::commit() {
  await_transaction("commit a transaction", kafka_.commit_transaction);
  is_in_transaction_ = false;
}

void Producer::await_transaction(std::string_view doing, rd_kafka_error_t* (*call)(rd_kafka_t*, int)) {
  client_.await(doing, [&](int milliseconds) {
    const Owned<rd_kafka_error_t> error(call(client_.handle(), milliseconds), kafka_.error_destroy);
    if (!error) return true;
    client_.check_health(doing);
    if (kafka_.error_is_retriable(error.get()) == 0) {
      client_.fail(doing, kafka_.error_code(error.get()), kafka_.error_string(error.get()));
    }
    client_.pause();
    return false;
  });
}

// The library has one size for all that it packs together, so a topic with a lower limit gets no more at a time.
void Producer::make_room(const Record& record) {
  if (record.topic != packing_topic_) {
    packing_topic_ = record.topic;
    packing_limit_ = limits_.of(*record.topic, cluster_);
  }
  if (packing_limit_ >= cluster_.most_packed_bytes) return;
  const std::pair place(record.topic, record.partition);
  const std::size_t bytes = record.size() + kRecordOverhead;
  if (const std::size_t packed = packed_bytes_[place]; packed > 0 && kPackOverhead + packed + bytes > packing_limit_) {
    flush();
  }
  packed_bytes_[place] += bytes;
}

void Producer::produce(const Batch& batch, const Record& record) {
  const char* const start = batch.bytes.text().data() + record.offset;
  void* const key = record.has_key ? for_library(start) : nullptr;
  void* const value = record.value_size > 0 ? for_library(start + record.key_size) : nullptr;
  rd_kafka_topic_t* const topic = record.topic->handle.get();
  if (record.header_name_size == 0) {
    if (kafka_.produce(topic, record.partition, 0, value, record.value_size, key, record.key_size,
                       for_library(&record)) != 0) {
      give_up({kafka_.last_error(), &record});
    }
    return;
  }

  const char* const header = start + record.key_size + record.value_size;
  const std::string name(header, record.header_name_size);
  const std::array<rd_kafka_vu_t, 6> parts{{
      {RD_KAFKA_VTYPE_RKT, {.rkt = topic}},
      {RD_KAFKA_VTYPE_PARTITION, {.i32 = record.partition}},
      {RD_KAFKA_VTYPE_KEY, {.mem = {key, record.key_size}}},
      {RD_KAFKA_VTYPE_VALUE, {.mem = {value, record.value_size}}},
      {RD_KAFKA_VTYPE_HEADER, {.header = {name.c_str(), header + name.size(), record.header_value_size}}},
      {RD_KAFKA_VTYPE_OPAQUE, {.ptr = for_library(&record)}},
  }};
  const Owned<rd_kafka_error_t> error(kafka_.produceva(client_.handle(), parts.data(), parts.size()),
                                      kafka_.error_destroy);
  if (error) give_up({kafka_.error_code(error.get()), &record});
}

// The cause may be an earlier message, whose report has yet to come.
void Producer::give_up(Failure failure) {
  {
    const std::lock_guard lock(mutex_);
    failures_.push_back(failure);
  }
  flush();
}

void Producer::flush() {
  client_.await("write messages", [this](int milliseconds) {
    if (kafka_.flush(client_.handle(), milliseconds) == RD_KAFKA_RESP_ERR_NO_ERROR) return true;
    // Once one has failed, the library may hold others back until they time out.
    const std::lock_guard lock(mutex_);
    if (failures_.empty()) client_.check_health("write messages");
    return !failures_.empty();
  });
  packed_bytes_.clear();
  const std::lock_guard lock(mutex_);
  if (!failures_.empty()) fail_for(failures_);
}

void Producer::fail_for(const std::vector<Failure>& failures) {
  std::vector<const Record*> oversized;
  for (const auto [code, record] : failures) {
    if (is_for_size(code) && record == nullptr) {
      fail(ErrorKind::kSink, "the checkpoint is too large for the topic {}; raise its max.message.bytes",
           checkpoints_->name);
    }
    if (is_for_size(code)) oversized.push_back(record);
    if (code == RD_KAFKA_RESP_ERR_INVALID_RECORD && record != nullptr) {
      throw Refusal{fmt::format(
          "the topic {} finds its message invalid{}", record->topic->name,
          record->has_key ? "; the broker's log says why" : ", as a compacted one does if there is no key; set `key`")};
    }
  }
  if (!oversized.empty()) fail_for_size(oversized);

  const auto cause = std::ranges::find_if_not(failures, is_consequence, &Failure::code);
  const Failure& failure = cause == failures.end() ? failures.front() : *cause;
  const std::string doing =
      "write to the topic " + (failure.record == nullptr ? checkpoints_ : failure.record->topic)->name;
  client_.check_health(doing);
  // The library tells why it has failed a transaction only in answer to a call that the failure forbids.
  if (cause == failures.end() && is_in_transaction_) {
    const Owned<rd_kafka_error_t> error(kafka_.begin_transaction(client_.handle()), kafka_.error_destroy);
    if (error) client_.fail(doing, kafka_.error_code(error.get()), kafka_.error_string(error.get()));
  }
  client_.fail(doing, failure.code);
}

// A message is at fault only if it travelled alone.
void Producer::fail_for_size(const std::vector<const Record*>& records) {
  std::map<std::pair<const Topic*, std::int32_t>, std::size_t> refused_bytes;
  for (const Record* record : records) {
    refused_bytes[{record->topic, record->partition}] += record->size() + kRecordOverhead;
  }
  const Record* culprit = nullptr;
  for (const Record* record : records) {
    const std::size_t bytes = record->size() + kRecordOverhead;
    const bool was_alone = bytes == refused_bytes[{record->topic, record->partition}] ||
                           kPackOverhead + bytes > limits_.of(*record->topic, cluster_) ||
                           bytes > cluster_.most_message_bytes;
    if (was_alone && (culprit == nullptr || record->change < culprit->change)) culprit = record;
  }
  if (culprit != nullptr) {
    const Topic& topic = *culprit->topic;
    std::string limit = "its max.message.bytes";
    if (topic.most_bytes) limit += fmt::format(" of {}", *topic.most_bytes);
    if (culprit->size() + kRecordOverhead > cluster_.most_message_bytes) limit = "the property message.max.bytes";
    throw Refusal{too_large(topic, culprit->size(), limit), culprit->change};
  }

  const Record& first = *records.front();
  const std::size_t limit =
      std::min(limits_.of(*first.topic, cluster_), refused_bytes[{first.topic, first.partition}]) / 2;
  limits_.lower(*first.topic, limit);
  const std::string detail = fmt::format("it takes fewer bytes at once than it got, so it gets {} from now on", limit);
  client_.fail("write to the topic " + first.topic->name, RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE, detail.c_str());
}

}  // namespace rowtap::kafka

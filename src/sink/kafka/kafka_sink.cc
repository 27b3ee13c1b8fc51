#include <algorithm>
#include <array>
#include <chrono>

#include "base/fail.h"
#include "sink/kafka/batch_builder.h"
#include "sink/kafka/checkpoint.h"
#include "sink/kafka/courier.h"
#include "sink/sinks.h"

namespace rowtap::kafka {
namespace {

// One is written while the next waits, so that the courier never waits for the pipe.
constexpr std::size_t kMostInFlight = 2;
// What the library and the batch keep for each message, so that tiny ones are bounded too.
constexpr std::size_t kRecordCost = 64;
// Large batches are cheaper, but would time out for ever on a slow link. So they start small, and grow while quick.
constexpr std::size_t kFirstAmpleBytes = std::size_t{4} << 20;
constexpr int kQuickShareOfTimeout = 8;

std::size_t cost_of(const Batch& batch) { return batch.bytes.size() + kRecordCost * batch.records.size(); }

// What outlasts a sink, which is made anew after each failure.
struct Destination {
  Options options;
  PackingLimits limits;
};

class KafkaSink final : public Sink {
 public:
  KafkaSink(std::shared_ptr<Destination> destination, SinkContext context)
      : destination_(std::move(destination)),
        options_(destination_->options),
        context_(std::move(context)),
        checkpoint_key_(options_.checkpoint_key_of(context_.pipe)),
        ample_bytes_(std::min(kFirstAmpleBytes, options_.batch_bytes / 2)) {}

  std::optional<std::string> open() override {
    producer_ = std::make_unique<Producer>(options_.cluster, checkpoint_key_, destination_->limits, *context_.abort);
    std::optional<std::string> checkpoint;
    if (keeps_checkpoint()) {
      checkpoint = take_over();
    } else {
      producer_->client().connect();
    }
    builder_ = std::make_unique<BatchBuilder>(options_, context_, producer_->topics());
    courier_ = std::make_unique<Courier>(*producer_);
    return checkpoint;
  }

  [[nodiscard]] bool keeps_checkpoint() const override { return options_.is_exactly_once; }
  [[nodiscard]] std::size_t most_in_flight() const override { return kMostInFlight; }

  Room add(const Change& change) override {
    Batch& batch = open_batch();
    builder_->add(change, batch);
    const std::size_t bytes = cost_of(batch);
    if (bytes >= options_.batch_bytes) return Room::kNone;
    return bytes >= ample_bytes_ ? Room::kLow : Room::kPlenty;
  }

  void send(std::string_view checkpoint) override {
    open_batch().checkpoint = checkpoint_value(checkpoint);
    sent_at_[sent_ % sent_at_.size()] = Clock::now();
    courier_->send(open_batch());
    ++sent_;
  }

  void confirm() override {
    courier_->confirm();
    const std::size_t place = confirmed_++ % batches_.size();
    Batch& batch = batches_[place];
    const bool was_quick = Clock::now() - sent_at_[place] < options_.cluster.timeout / kQuickShareOfTimeout;
    if (was_quick) ample_bytes_ = std::clamp(2 * cost_of(batch), ample_bytes_, options_.batch_bytes / 2);
    batch.changes = 0;
    batch.records.clear();
    batch.bytes.clear();
    batch.bytes.shrink_to(2 * options_.batch_bytes);
  }

  void tend() override { producer_->client().tend(); }

 private:
  using Clock = std::chrono::steady_clock;

  Batch& open_batch() { return batches_[sent_ % batches_.size()]; }

  std::optional<std::string> take_over() {
    const Topic& topic = producer_->topics().find(checkpoint_key_, checkpoint_recipe(options_.recipe));
    if (topic.cleanup_policy.find("delete") != std::string::npos) {
      context_.on_warning(
          fmt::format("the topic {} may delete the checkpoint in time, which would stop the pipe; set its "
                      "cleanup.policy to compact",
                      topic.name));
    }
    CheckpointReader reader(options_.cluster, topic.name, *context_.abort);
    return reader.last_before(producer_->claim(topic));
  }

  std::shared_ptr<Destination> destination_;
  const Options& options_;
  SinkContext context_;
  std::string checkpoint_key_;
  // A batch of this size ends with its transaction.
  std::size_t ample_bytes_;
  std::array<Clock::time_point, kMostInFlight + 1> sent_at_;

  // Each of these uses those before it.
  std::array<Batch, kMostInFlight + 1> batches_;
  std::unique_ptr<Producer> producer_;
  std::unique_ptr<BatchBuilder> builder_;
  std::unique_ptr<Courier> courier_;

  std::uint64_t sent_ = 0;
  std::uint64_t confirmed_ = 0;
};

class KafkaSettings final : public SinkSettings {
 public:
  explicit KafkaSettings(Options options) { destination_->options = std::move(options); }

  [[nodiscard]] std::unique_ptr<Sink> make(SinkContext context) const override {
    return std::make_unique<KafkaSink>(destination_, std::move(context));
  }

  [[nodiscard]] std::string target() const override {
    const std::string& key = options().checkpoint_key;
    return "kafka://" + options().cluster.broker_list() + (key.empty() ? "" : "#" + key);
  }

  [[nodiscard]] bool allows_table(std::string_view database, std::string_view table) const override {
    return options().tables.allows(database, table);
  }

  void check(const Table& table, bool ignores_case) const override { (void)TableRoute(options(), table, ignores_case); }

  [[nodiscard]] std::vector<std::string> unmatched_rules(const std::vector<Table>& tables,
                                                         bool ignores_case) const override {
    std::vector<std::string> warnings;
    for (const Rule& rule : options().rules) {
      if (!rule.tables.has_any_of(tables, ignores_case)) {
        warnings.push_back(rule.origin.text + ": no table of the pipe matches its `table` so far");
      }
    }
    return warnings;
  }

  // One for each broker, as two lists that share a broker lead to the same cluster.
  [[nodiscard]] std::vector<CheckpointPlace> checkpoint_places(const std::string& pipe) const override {
    std::vector<CheckpointPlace> places;
    if (!options().is_exactly_once) return places;
    for (const Cluster::Broker& broker : options().cluster.brokers) {
      places.push_back({fmt::format("kafka://{}:{}", plain_host(broker.host), broker.port),
                        options().checkpoint_key_of(pipe), options().checkpoint_key.empty()});
    }
    return places;
  }

  [[nodiscard]] std::string needs_whole_rows(const Table& table, bool ignores_case) const override {
    const TableRoute route(options(), table, ignores_case);
    const auto is_in_key = [&](std::size_t column) { return std::ranges::count(table.primary_key, column) > 0; };
    if (std::ranges::all_of(route.columns(), is_in_key)) return why_whole_rows(options().format);
    return "the key or partition of its messages is made from more than the primary key";
  }

 private:
  [[nodiscard]] const Options& options() const { return destination_->options; }

  std::shared_ptr<Destination> destination_ = std::make_shared<Destination>();
};

}  // namespace
}  // namespace rowtap::kafka

namespace rowtap {

std::shared_ptr<const SinkSettings> read_kafka_sink(const std::string& url, Section& pipe) {
  return std::make_shared<kafka::KafkaSettings>(kafka::Options::read(url, pipe));
}

}  // namespace rowtap

#include <algorithm>
#include <exception>

#include "base/fail.h"
#include "base/words.h"
#include "pipe/tenure.h"
#include "sink/redis/key_register.h"
#include "sink/redis/store.h"
#include "sink/redis/verify.h"
#include "sink/redis/write_planner.h"
#include "sink/sinks.h"

namespace rowtap::redis {
namespace {

// Redis serves nobody else while it runs a batch, which at the first size takes it a few milliseconds.
struct BatchSize {
  std::size_t writes;
  std::size_t bytes;
};
constexpr BatchSize kEnough{1000, std::size_t{256} << 10};
constexpr BatchSize kMost{20'000, std::size_t{4} << 20};

struct Settings {
  [[nodiscard]] std::string checkpoint_key_of(const std::string& pipe) const {
    return checkpoint_key.empty() ? std::string(kCheckpointPrefix) + pipe : checkpoint_key;
  }

  Address address;
  Rules rules;
  // If empty, it is made from the pipe's name.
  std::string checkpoint_key;
  MessageFormat format;
  std::unique_ptr<ForeseenFamilies> foreseen = std::make_unique<ForeseenFamilies>();
};

class RedisSink final : public Sink {
 public:
  RedisSink(std::shared_ptr<const Settings> settings, SinkContext context)
      : settings_(std::move(settings)),
        context_(std::move(context)),
        checkpoint_key_(settings_->checkpoint_key_of(context_.pipe)),
        planner_(settings_->rules, settings_->format, context_),
        register_(settings_->rules, *settings_->foreseen, context_, checkpoint_key_) {}

  std::optional<std::string> open() override {
    store_ = open_store(settings_->address, checkpoint_key_, context_);
    Checkpoint checkpoint = store_->claim();
    if (context_.tenure != nullptr) context_.tenure->prove();
    for (Connection* master : store_->masters()) warn_of_eviction(*master);
    register_.load(checkpoint.notes);
    register_.sweep(*store_);
    return std::move(checkpoint.position);
  }

  [[nodiscard]] bool keeps_checkpoint() const override { return true; }
  [[nodiscard]] std::size_t most_in_flight() const override { return store_->most_in_flight(); }

  Room add(const Change& change) override {
    const WritePlanner::Plan plan = planner_.plan(change);
    if (change.table == nullptr && settle()) register_.take_statement(change, *store_);
    for (const TableRule& rule : plan.new_rules) register_.enter(rule, *change.table);
    for (const Write& write : plan.writes) store_->add(write, change_count_);
    ++change_count_;
    write_count_ += plan.writes.size();

    const auto reaches = [this](BatchSize size) {
      return write_count_ >= size.writes || store_->batch_bytes() >= size.bytes;
    };
    if (register_.has_sweep_due() || reaches(kMost)) return Room::kNone;
    return reaches(kEnough) ? Room::kLow : Room::kPlenty;
  }

  void clear() override {
    if (settle()) register_.clear(*store_);
  }

  void send(std::string_view checkpoint) override {
    change_count_ = write_count_ = 0;
    defer_failure([&] {
      store_->send(checkpoint, register_.take_notes());
      if (!register_.has_sweep_due()) return;
      store_->finish();
      register_.sweep(*store_);
      planner_.forget_tables();
    });
    ++sent_;
  }

  void confirm() override {
    ++confirmed_;
    if (failure_ && confirmed_ > good_batches_) std::rethrow_exception(failure_);
    if (confirmed_ > store_->finished()) store_->finish();
  }

  void tend() override { store_->verify(); }

 private:
  // A failure may belong to the batch before, or follow its success, so it waits for the right confirm().
  template <typename Work>
  void defer_failure(const Work& work) {
    if (failure_) return;
    try {
      return work();
    } catch (const Error&) {
      failure_ = std::current_exception();
    } catch (const Refusal&) {
      failure_ = std::current_exception();
    }
    good_batches_ = std::min(store_->finished(), sent_);
  }

  // Frees the connection of the batch on its way. False if the open batch will never be sent.
  bool settle() {
    defer_failure([this] { store_->finish(); });
    return !failure_;
  }

  // A user who may not ask is not warned.
  void warn_of_eviction(Connection& master) const {
    append_command(master.outgoing(), {"INFO", "memory"});
    const std::string info = master.read().text;
    if (info.find("maxmemory_policy:allkeys") == std::string::npos || info.find("\nmaxmemory:0\r") != std::string::npos)
      return;
    context_.on_warning(fmt::format(
        "{} has an allkeys maxmemory-policy and may evict the checkpoint {}, which would stop the pipe; use "
        "noeviction, or a volatile policy and a ttl",
        master.name(), printable(checkpoint_key_)));
  }

  std::shared_ptr<const Settings> settings_;
  SinkContext context_;
  std::string checkpoint_key_;
  WritePlanner planner_;
  KeyRegister register_;
  std::unique_ptr<Store> store_;

  std::size_t change_count_ = 0;
  std::size_t write_count_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t confirmed_ = 0;
  std::exception_ptr failure_;
  // How many came before the failure.
  std::uint64_t good_batches_ = 0;
};

class RedisSettings final : public SinkSettings {
 public:
  explicit RedisSettings(Settings settings) : settings_(std::make_shared<const Settings>(std::move(settings))) {}

  [[nodiscard]] std::unique_ptr<Sink> make(SinkContext context) const override {
    return std::make_unique<RedisSink>(settings_, std::move(context));
  }

  [[nodiscard]] std::unique_ptr<SinkVerifier> make_verifier(const SinkContext& context) const override {
    return redis::make_verifier(settings_->address, settings_->rules, settings_->checkpoint_key_of(context.pipe),
                                context);
  }

  [[nodiscard]] std::string target() const override {
    const std::string& key = settings_->checkpoint_key;
    return settings_->address.to_string() + (key.empty() ? "" : "#" + printable(key));
  }

  void check(const Table& table, bool ignores_case) const override {
    for (const TableRule& rule : bind(table, ignores_case)) {
      settings_->foreseen->add(rule.rule(), table, rule.pattern());
    }
  }

  [[nodiscard]] std::vector<std::string> unmatched_rules(const std::vector<Table>& tables,
                                                         bool ignores_case) const override {
    std::vector<std::string> warnings;
    for (const Rule& rule : settings_->rules.configured()) {
      if (rule.tables.has_any_of(tables, ignores_case)) continue;
      warnings.push_back(rule.name +
                         ": no table of the pipe matches its `table` so far, and a table that no rule names is written "
                         "whole by the default rule");
    }
    return warnings;
  }

  // One for each host, as two lists that share a host lead to the same Redis.
  [[nodiscard]] std::vector<CheckpointPlace> checkpoint_places(const std::string& pipe) const override {
    const Address& address = settings_->address;
    std::vector<CheckpointPlace> places;
    for (Endpoint endpoint : address.endpoints) {
      endpoint.host = plain_host(endpoint.host);
      const Address one{.endpoints = {endpoint}, .database = address.database, .master_name = address.master_name};
      places.push_back({one.to_string(), settings_->checkpoint_key_of(pipe), settings_->checkpoint_key.empty()});
    }
    return places;
  }

  [[nodiscard]] std::string needs_whole_rows(const Table& table, bool ignores_case) const override {
    for (const TableRule& rule : bind(table, ignores_case)) {
      if (rule.needs_whole_rows()) return fmt::format("{} reads more than the primary key", rule.rule().name);
      if (std::string reason = why_whole_rows(settings_->format); rule.rule().carries_events() && !reason.empty()) {
        return reason;
      }
    }
    return {};
  }

 private:
  // A table without a primary key is refused only once it changes, so that it does not keep all others from starting.
  [[nodiscard]] std::vector<TableRule> bind(const Table& table, bool ignores_case) const {
    try {
      return bind_rules(settings_->rules, table, ignores_case);
    } catch (const Refusal&) {
      return {};
    }
  }

  std::shared_ptr<const Settings> settings_;
};

}  // namespace
}  // namespace rowtap::redis

namespace rowtap {

std::shared_ptr<const SinkSettings> read_redis_sink(const std::string& url, Section& pipe) {
  const std::optional<std::string> checkpoint_key = pipe.text("checkpoint_key");
  if (checkpoint_key == "") pipe.fail("checkpoint_key", "it is empty");
  redis::Settings settings{redis::Address::parse(url, pipe), redis::Rules(pipe), checkpoint_key.value_or(""),
                           read_keyless_message_format(pipe)};
  if (settings.format.format != OutputFormat::kJson &&
      std::ranges::none_of(settings.rules.configured(), &redis::Rule::carries_events)) {
    pipe.fail("format", "it is for rules of the types list, stream and publish that have no value, and there is none");
  }
  return std::make_shared<redis::RedisSettings>(std::move(settings));
}

}  // namespace rowtap

// The part of RunningService that gives each Canal client a pipe.

#include <algorithm>

#include "base/fail.h"
#include "canal/subscriber.h"
#include "relay/relay_search.h"
#include "service/adoption.h"
#include "service/running_service.h"

namespace rowtap {
namespace {

constexpr std::ptrdiff_t kMostSubscribers = 32;

std::shared_ptr<canal::Mailbox> mailbox_of(const Pipe& pipe) {
  return std::dynamic_pointer_cast<canal::Subscriber>(pipe.outlet());
}

// What the first client has acknowledged must not be lost to one that subscribes a moment later.
PipeRecord record_beside(PipeRecord record, std::int64_t client_id, const RelayLog& log) {
  record.name = subscriber_name(record.name, client_id);
  record.client_id = client_id;
  record.subscription.reset();
  record.is_paused = false;
  record.clear_fault();
  record.orders.clear();
  if (record.origin && find_place(log, record.origin->place).mark) record.checkpoint = record.origin;
  if (record.checkpoint) record.checkpoint = Checkpoint{record.checkpoint->place};
  return record;
}

}  // namespace

ServiceConfig RunningService::with_subscribers(ServiceConfig config, const Records& records) {
  for (const auto& [name, record] : records) {
    const auto destination = std::ranges::find(config.pipes, destination_of(name), &PipeConfig::name);
    if (record.is_forgotten || destination == config.pipes.end() || destination->name == name ||
        !destination->sink->has_outlet()) {
      continue;
    }
    PipeConfig further = *destination;
    further.name = name;
    config.pipes.push_back(std::move(further));
  }
  return config;
}

void RunningService::open_canal_port(const ServiceConfig& config) {
  if (canal_) {
    if (canal_->config() != config.canal) log(LogLevel::kWarning, {}, {}, "[canal] has changed, which takes a restart");
  } else if (!config.canal.host.empty() &&
             std::ranges::any_of(config.pipes, [](const PipeConfig& pipe) { return pipe.sink->has_outlet(); })) {
    canal_ = std::make_unique<canal::Server>(config.canal, *this);
  }
}

Pipe& RunningService::destination_named(const std::string& name) {
  const auto is_destination = [](const auto& entry) {
    return entry.second->outlet() && destination_of(entry.first) == entry.first;
  };
  if (const auto found = pipes_.find(name); found != pipes_.end() && is_destination(*found)) return *found->second;
  if (const auto pipe = std::ranges::find(written_.pipes, name, &PipeConfig::name);
      pipe != written_.pipes.end() && pipe->sink->has_outlet()) {
    fail(ErrorKind::kConnection, "this node stands by for the destination {}; connect to the one that leads {}", name,
         pipe->source);
  }
  std::string names;
  for (const auto& entry : pipes_) {
    if (is_destination(entry)) names += (names.empty() ? "" : ", ") + entry.first;
  }
  constexpr std::size_t kMostShown = 100;
  fail(ErrorKind::kUsage, "there is no destination {}; the pipes with sink = \"canal\" are: {}",
       name.substr(0, kMostShown), names);
}

std::shared_ptr<canal::Mailbox> RunningService::find(const std::string& destination, std::int64_t client_id) {
  const std::shared_lock layout(layout_);
  Pipe& first = destination_named(destination);
  if (const auto own = pipes_.find(subscriber_name(destination, client_id)); own != pipes_.end()) {
    return mailbox_of(*own->second);
  }
  return first.keeper().client_id() == client_id ? mailbox_of(first) : nullptr;
}

std::shared_ptr<canal::Mailbox> RunningService::enroll(const std::string& destination, std::int64_t client_id) {
  const std::scoped_lock steering(steering_);
  Pipe& first = destination_named(destination);
  if (first.keeper().client_id()) return mailbox_of(add_subscriber(first, client_id));
  first.halt();
  try {
    first.keeper().change([&](PipeRecord& record) {
      if (record.is_vacant) {
        record = {.name = record.name};
        adopt(record, first.config(), true, nullptr);
      }
      record.client_id = client_id;
    });
  } catch (const Error&) {
    first.start();
    throw;
  }
  first.start();
  log(LogLevel::kInfo, "pipe", destination, fmt::format("serves the client {}", client_id));
  return mailbox_of(first);
}

Pipe& RunningService::add_subscriber(Pipe& first, std::int64_t client_id) {
  PipeConfig config = first.config();
  const auto is_sibling = [&](const auto& entry) { return destination_of(entry.first) == config.name; };
  if (std::ranges::count_if(pipes_, is_sibling) >= kMostSubscribers) {
    fail(ErrorKind::kUsage,
         "the destination {0} has its {1} client ids; drop one with rowtap pipe pause and rowtap pipe forget {0}@ID",
         config.name, kMostSubscribers);
  }
  Source& source = *sources_.at(config.source);
  PipeRecord record = record_beside(first.keeper().copy(), client_id, source.relay().log);
  config.name = record.name;
  if (config.snapshot) record.add_order(SnapshotOrder::Kind::kFirstCopy);
  make_directory(data_->pipe_path(record.name));
  store_of(config.source).save(record, true);
  log(LogLevel::kInfo, "pipe", record.name,
      record.checkpoint ? "is new, and begins at " + record.checkpoint->place.to_string() : "is new");

  const std::scoped_lock layout(layout_);
  std::unique_ptr<Pipe>& pipe = pipes_[config.name];
  pipe = std::make_unique<Pipe>(*data_, source, config, std::move(record), tenure_of(config.source));
  pipe->start();
  return *pipe;
}

void RunningService::drop_subscriber(const std::string& name) {
  {
    const std::scoped_lock layout(layout_);
    pipes_.erase(name);
  }
  remove_path(data_->pipe_path(name));
}

}  // namespace rowtap

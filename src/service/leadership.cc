// The part of RunningService that runs a source's pipes while this node leads it, and stands by otherwise.

#include <malloc.h>

#include <algorithm>
#include <set>

#include "admin/routes.h"
#include "base/fail.h"
#include "cluster/cluster_status.h"
#include "cluster/errands.h"
#include "cluster/moves.h"
#include "service/adoption.h"
#include "service/cluster_seat.h"
#include "service/running_service.h"
#include "service/standby.h"

namespace rowtap {
namespace {

using namespace std::chrono_literals;
using Clock = ClusterSeat::Clock;

// A sink that shuts a deposed leader out need not be waited for.
constexpr auto kFencedDrain = 300ms;

std::vector<const PipeRecord*> records_of(const std::string& source, const ServiceConfig& config,
                                          const std::map<std::string, PipeRecord>& records) {
  std::vector<const PipeRecord*> found;
  for (const auto& [name, record] : records) {
    const auto pipe = std::ranges::find(config.pipes, destination_of(name), &PipeConfig::name);
    if (pipe != config.pipes.end() && pipe->source == source && !record.is_forgotten) found.push_back(&record);
  }
  return found;
}

bool has_pipes(const std::string& source, const ServiceConfig& config) {
  return std::ranges::count(config.pipes, source, &PipeConfig::source) > 0;
}

std::string digest_of(const std::vector<PipeConfig>& pipes) {
  std::vector<std::pair<std::string, std::string>> digests;
  digests.reserve(pipes.size());
  for (const PipeConfig& pipe : pipes) digests.emplace_back(pipe.name, pipe.digest);
  std::ranges::sort(digests);
  return Section::from_flags(digests).digest();
}

// Each term's threads get other arenas of the allocator. With its own thresholds, which rise with the largest block
// that was freed, every arena would come to keep a peak.
void fix_allocator_thresholds() {
  constexpr int kBytes = 1 << 20;
  ::mallopt(M_MMAP_THRESHOLD, kBytes);
  ::mallopt(M_TRIM_THRESHOLD, kBytes);
}

// For errands, which are never sent on.
class LocalCommands final : public ServiceControl {
 public:
  explicit LocalCommands(std::function<std::string(const PipeCommand&)> carry_out) : carry_out_(std::move(carry_out)) {}

  ServiceStatus status() override { return {}; }
  std::string command(const PipeCommand& command) override { return carry_out_(command); }

 private:
  std::function<std::string(const PipeCommand&)> carry_out_;
};

}  // namespace

void RunningService::join(const std::optional<cluster::ClusterConfig>& config, Doorbell& bell, const StopSignal& stop) {
  if (config) {
    fix_allocator_thresholds();
    cluster_ = std::make_unique<ClusterSeat>(*config, *data_, bell);
    cluster_->elector.await_joining(stop);
  } else if (data_->membership()) {
    log(LogLevel::kWarning, {}, {},
        "the data directory was that of a cluster's node; pipes whose sinks keep no checkpoint repeat what other nodes "
        "have delivered since it last ran");
    data_->set_membership(std::nullopt);
  }
}

std::shared_ptr<Tenure> RunningService::tenure_of(const std::string& source) const {
  return cluster_ && cluster_->terms.contains(source) ? cluster_->terms.at(source) : nullptr;
}

RecordStore& RunningService::store_of(const std::string& source) const {
  return cluster_ ? static_cast<RecordStore&>(*cluster_->terms.at(source)) : *data_;
}

std::vector<PipeRecord> RunningService::cluster_records() {
  return cluster_->mirror.read(*cluster_->elector.session(), cluster_->elector.layout());
}

void RunningService::follow_cluster() {
  {
    const std::scoped_lock steering(steering_);
    follow_terms();
    offer_sources();
  }
  std::string problem;
  try {
    const std::shared_ptr<zk::Session> session = cluster_->elector.session();
    if (Clock::now() >= cluster_->next_round) {
      const std::scoped_lock steering(steering_);
      publish_canal_nodes(*session);
      stand_by();
      cluster_->next_round = Clock::now() + 900ms;
    }
    LocalCommands commands([this](const PipeCommand& command) { return command_here(command); });
    cluster::run_errands(
        *session, cluster_->elector.layout(),
        [this](const std::string& source) { return tenure_of(source) ? cluster_->terms.at(source).get() : nullptr; },
        [&](const HttpRequest& request) { return answer(commands, request); });
  } catch (const Error& error) {
    // The elector tells of outages.
    if (error.kind() != ErrorKind::kConnection) problem = error.what();
  }
  const std::scoped_lock layout(layout_);
  if (std::exchange(cluster_->problem, problem) == problem || problem.empty()) return;
  log(LogLevel::kError, "cluster", cluster_->elector.config().name, problem);
}

void RunningService::follow_terms() {
  std::vector<std::string> ending;
  for (const auto& [source, term] : cluster_->terms) {
    if (!term->holds() || term->is_asked_to_end() || !sources_.contains(source)) ending.push_back(source);
  }
  step_down(ending);
  const std::vector<std::shared_ptr<cluster::Term>> won = cluster_->elector.terms();
  for (const std::shared_ptr<cluster::Term>& term : won) term->take_up();
  for (const std::shared_ptr<cluster::Term>& term : won) {
    const std::string& source = term->source();
    if (!term->holds() || cluster_->terms.contains(source)) continue;
    if (!sources_.contains(source)) {
      term->end();
      continue;
    }
    try {
      lead(term);
    } catch (const Error& error) {
      cluster_->unfit_until[source] = Clock::now() + cluster_->elector.config().zookeeper.session_timeout;
      offer_sources();
      term->end(error.what());
      cluster_->elector.wake();
    }
  }
}

void RunningService::lead(const std::shared_ptr<cluster::Term>& term) {
  Records records = with_running(cluster_records());
  run_pipes(term, records);
  cluster_->next_round = {};
  log(LogLevel::kInfo, "source", term->source(), fmt::format("this node leads it, in epoch {}", term->epoch()));
}

// Those of its source that don't run yet, but for those that still belong to another source's leader.
std::vector<PipeConfig> RunningService::pipes_to_run(cluster::Term& term, Records& records) {
  std::vector<PipeConfig> pipes = with_subscribers(written_, records).pipes;
  std::erase_if(pipes,
                [&](const PipeConfig& pipe) { return pipe.source != term.source() || pipes_.contains(pipe.name); });
  std::set<std::string> waiting;
  bool has_moved_any = false;
  for (const PipeConfig& pipe : pipes) {
    const auto found = records.find(pipe.name);
    if (found == records.end() || is_new(found->second) || found->second.source == pipe.source) continue;
    const bool has_moved = cluster::move_record(*cluster_->elector.session(), cluster_->elector.layout(), term,
                                                pipe.name, found->second.source, digest_of(written_.pipes));
    if (!has_moved) waiting.insert(destination_of(pipe.name));
    has_moved_any = has_moved_any || has_moved;
  }
  if (has_moved_any) records = with_running(cluster_records());
  std::erase_if(pipes, [&](const PipeConfig& pipe) { return waiting.contains(destination_of(pipe.name)); });
  return pipes;
}

void RunningService::run_pipes(const std::shared_ptr<cluster::Term>& term, Records& records) {
  const std::string& name = term->source();
  Source& source = *sources_.at(name);
  const std::vector<PipeConfig> pipes = pipes_to_run(*term, records);
  if (pipes.empty() && tenure_of(name)) return;
  seed(source, records_of(name, written_, records));
  const bool has_begun = source.relay().log.end() || cluster_->seeds.contains(name);
  const bool has_changed =
      std::ranges::any_of(pipes, [&](const PipeConfig& pipe) { return records[pipe.name].digest != pipe.digest; });
  const std::optional<TableSurvey> survey = has_changed ? TableSurvey::of_history(source) : std::nullopt;
  std::vector<PipeRecord> changed;
  for (const PipeConfig& pipe : pipes) {
    if (take_on(records[pipe.name], pipe, has_begun, survey)) changed.push_back(records[pipe.name]);
  }
  // Before the source begins, or another try would have new pipes start at its head.
  term->save(changed, true);

  const std::scoped_lock layout(layout_);
  if (!source.is_started()) start_source(source);
  cluster_->terms[name] = term;
  for (const PipeConfig& pipe : pipes) {
    (pipes_[pipe.name] = std::make_unique<Pipe>(*data_, source, pipe, records.at(pipe.name), term))->start();
  }
}

void RunningService::step_down(const std::vector<std::string>& sources) {
  if (sources.empty()) return;
  std::vector<Pipe*> pipes;
  for (const auto& [name, pipe] : pipes_) {
    if (std::ranges::count(sources, pipe->config().source) > 0) pipes.push_back(pipe.get());
  }
  for (Pipe* pipe : pipes) pipe->ask_to_halt();
  const Clock::time_point asked_at = Clock::now();
  const Clock::time_point deadline = Pipe::default_deadline();
  for (Pipe* pipe : pipes) {
    const bool is_fenced = pipe->keeper().copy().sink_has_checkpoint && !pipe->config().sink->has_local_checkpoint();
    pipe->await_halt(is_fenced ? asked_at + kFencedDrain : deadline);
  }
  for (const std::string& source : sources) {
    cluster::Term& term = *cluster_->terms.at(source);
    if (term.holds()) log(LogLevel::kInfo, "source", source, "this node hands it over");
    term.end(term.holds() ? "" : cluster::Term::kLapse);
  }
  cluster_->elector.wake();
  for (Pipe* pipe : pipes) pipe->halt();

  const std::scoped_lock layout(layout_);
  for (Pipe* pipe : pipes) {
    PipeRecord record = pipe->keeper().copy();
    std::erase_if(idle_, [&](const PipeRecord& old) { return old.name == record.name; });
    pipes_.erase(idle_.emplace_back(std::move(record)).name);
  }
  for (const std::string& source : sources) cluster_->terms.erase(source);
  cluster_->next_round = {};
  // What the pipes have freed would else stay with a standby.
  ::malloc_trim(0);
}

void RunningService::leave_cluster() {
  cluster_->elector.offer({});
  std::vector<std::string> sources;
  for (const auto& [source, term] : cluster_->terms) sources.push_back(source);
  step_down(sources);
  try {
    if (cluster_->elector.roll()) cluster_records();
  } catch (const Error&) {
    // The copies lag, as after a crash.
  }
  cluster_->elector.leave();
}

// Finds where an empty relay log is to begin, unless that is the source's `from`.
void RunningService::seed(Source& source, const std::vector<const PipeRecord*>& records) {
  const std::string& name = source.config().name;
  if (source.relay().log.end()) cluster_->seeds.erase(name);
  if (source.relay().log.end() || source.is_started()) return;
  cluster_->seeds.erase(name);
  const Checkpoint* oldest = awaits_first_start(records) ? nullptr : oldest_checkpoint(records);
  if (oldest == nullptr) return;
  Source::Seed found{oldest->place};
  if (oldest->schema) {
    found.catalog = cluster::read_catalog(*cluster_->elector.session(), cluster_->elector.layout(), *oldest->schema);
  }
  log(LogLevel::kInfo, "source", name, "begins at the cluster's position " + found.place.to_string());
  cluster_->seeds[name] = std::move(found);
}

void RunningService::stand_by() {
  Records records = with_running(cluster_records());
  for (const auto& [name, term] : std::map(cluster_->terms)) {
    if (!sources_.contains(name)) continue;
    run_pipes(term, records);
    term->tidy();
  }
  std::map<std::string, Backlog> backlogs;
  for (const auto& [name, source] : sources_) {
    const std::vector<const PipeRecord*> own = records_of(name, written_, records);
    backlogs[name] = backlog_in(source->relay().log, own);
    source->keep_from(backlogs[name].first_segment);
    seed(*source, own);
    // Without a seed it would begin elsewhere than its leader's.
    if (source->is_started() || (has_pipes(name, written_) && !cluster_->seeds.contains(name))) continue;
    const std::scoped_lock layout(layout_);
    start_source(*source);
  }
  const std::scoped_lock layout(layout_);
  cluster_->backlogs = std::move(backlogs);
  keep_idle(records);
}

void RunningService::offer_sources() {
  cluster::Offer offer{.digest = digest_of(written_.pipes)};
  for (const auto& [name, source] : sources_) {
    if (const std::uint32_t id = source->config().server_id; id != 0) {
      offer.server_ids.push_back(fmt::format("{}={}", name, id));
    }
    if (Clock::now() < cluster_->unfit_until[name]) continue;
    const auto backlog = cluster_->backlogs.find(name);
    offer.sources[name] =
        fitness_of(source->status(), backlog == cluster_->backlogs.end() ? Backlog() : backlog->second);
  }
  cluster_->elector.offer(std::move(offer));
}

void RunningService::publish_canal_nodes(zk::Session& session) {
  if (!canal_) return;
  cluster::CanalNodes::Destinations destinations;
  for (const PipeConfig& pipe : written_.pipes) {
    if (!pipe.sink->has_outlet()) continue;
    destinations[pipe.name] = tenure_of(pipe.source) ? cluster_->terms.at(pipe.source).get() : nullptr;
  }
  const std::string address = canal_->public_address(session.local_host());
  if (std::ranges::count(address, ':') != 1) {
    if (std::exchange(cluster_->has_warned_of_address, true)) return;
    return log(
        LogLevel::kWarning, {}, {},
        fmt::format("Canal's clients can't read the address {}, so they won't find this node; set canal.advertise",
                    address));
  }
  cluster_->canal_nodes.publish(session, cluster_->elector.layout(), address, destinations);
}

std::optional<std::string> RunningService::send_to_leader(const PipeCommand& command) {
  std::shared_lock layout(layout_);
  const auto pipe = std::ranges::find(written_.pipes, destination_of(command.pipe), &PipeConfig::name);
  std::string source;
  if (pipe != written_.pipes.end()) {
    source = pipe->source;
  } else if (const auto record = std::ranges::find(idle_, command.pipe, &PipeRecord::name); record != idle_.end()) {
    // A leader that has yet to be reloaded may still run it.
    const std::optional<cluster::Roll> roll = cluster_->elector.roll();
    if (roll && roll->leader_of(record->source) != nullptr) source = record->source;
  }
  if (source.empty() || tenure_of(source)) return std::nullopt;
  layout.unlock();
  return cluster::send_errand(*cluster_->elector.session(), cluster_->elector.layout(), source, command);
}

// No source's epoch covers it.
void RunningService::save_removed(const PipeRecord& record) {
  if (!cluster_) return data_->save(record, true);
  (void)cluster_->elector.session()->attempt(
      {{zk::Step::Kind::kSet, cluster_->elector.layout().pipe(record.name), to_json(record)}});
}

void RunningService::add_cluster_status(ServiceStatus& status) const {
  cluster::add_cluster_status(status, cluster_->elector);
  if (Health& health = status.cluster->health; health.problem.empty() && !cluster_->problem.empty()) {
    health = {.state = RunState::kStopped, .problem = cluster_->problem, .errors = health.errors};
  }
  for (const auto& [source, backlog] : cluster_->backlogs) {
    if (backlog.lacking_pipe.empty()) continue;
    status.cluster->notes.push_back(fmt::format(
        "this node's relay log lacks the next changes of the pipe {}. If the server has purged them, keep a "
        "node that has them running: it is given the lead",
        backlog.lacking_pipe));
  }
  for (SourceStatus& source : status.sources) {
    const std::shared_ptr<Tenure> tenure = tenure_of(source.name);
    source.is_leader = tenure && tenure->holds();
  }
  for (const PipeConfig& pipe : written_.pipes) {
    if (std::ranges::count(status.pipes, pipe.name, &PipeStatus::name) > 0) continue;
    status.pipes.push_back({.name = pipe.name, .source = pipe.source, .sink = pipe.sink->target()});
  }
}

}  // namespace rowtap

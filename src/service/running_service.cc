#include "service/running_service.h"

#include <algorithm>

#include "base/fail.h"
#include "service/adoption.h"
#include "service/cluster_seat.h"
#include "service/pipe_commands.h"

namespace rowtap {
namespace {

template <typename Config>
const Config* named(const std::vector<Config>& configs, const std::string& name) {
  const auto found = std::ranges::find(configs, name, &Config::name);
  return found == configs.end() ? nullptr : &*found;
}

const std::optional<TableSurvey> kNoSurvey;

bool starts_in_the_past(const std::string& from) { return !from.empty() && from != "now"; }

// Today's columns say nothing for sure about a start in the past, nor about a pipe that has worked so far.
void judge(const TableSurvey& survey, const PipeConfig& pipe, const SourceConfig& source, const PipeRecord& record) {
  const TableSurvey::Findings findings = survey.check(pipe);
  const bool has_changed = record.digest != pipe.digest;
  const bool is_past = is_new(record) && starts_in_the_past(pipe.from.empty() ? source.from : pipe.from);
  if (has_changed && !is_past && !findings.faults.empty()) fail(ErrorKind::kUsage, "{}", findings.faults.front());
  if (!has_changed) return;
  if (!findings.leaks.empty()) fail(ErrorKind::kUsage, "{}", findings.leaks.front());
  if (!findings.faults.empty()) log(LogLevel::kWarning, "pipe", pipe.name, findings.faults.front());
  constexpr std::size_t kMostWarnings = 10;
  for (std::size_t i = 0; i < std::min(findings.warnings.size(), kMostWarnings); ++i) {
    log(LogLevel::kWarning, "pipe", pipe.name, findings.warnings[i]);
  }
}

RunState idle_state(const PipeRecord& record, const ServiceConfig& config) {
  const PipeConfig* pipe = named(config.pipes, destination_of(record.name));
  if (pipe == nullptr || (pipe->name != record.name && !pipe->sink->has_outlet())) return RunState::kRemoved;
  if (record.fault) return RunState::kStopped;
  if (record.is_paused) return RunState::kPaused;
  return record.checkpoint ? RunState::kStandby : RunState::kStarting;
}

}  // namespace

RunningService::RunningService(std::unique_ptr<DataDir> data) noexcept : data_(std::move(data)) {}

RunningService::~RunningService() { shut_down(); }

RunningService::Records RunningService::stored_records() {
  // A node that leads nothing can do with its copies.
  const bool asks_cluster = cluster_ && (!cluster_->terms.empty() || cluster_->elector.roll());
  return with_running(asks_cluster ? cluster_records() : data_->pipes());
}

RunningService::Records RunningService::with_running(const std::vector<PipeRecord>& stored) const {
  Records records;
  for (const PipeRecord& record : stored) records.emplace(record.name, record);
  for (const auto& [name, pipe] : pipes_) records[name] = pipe->keeper().copy();
  return records;
}

Source& RunningService::source_named(const std::string& name, Sources& added) {
  return *(added.contains(name) ? added : sources_).at(name);
}

void RunningService::configure(const ServiceConfig& written, const StopSignal& stop) {
  const std::scoped_lock steering(steering_);
  Records records = stored_records();
  ServiceConfig config = with_subscribers(written, records);
  open_canal_port(config);
  Sources added;
  for (const SourceConfig& source : config.sources) {
    if (!sources_.contains(source.name))
      added[source.name] = std::make_unique<Source>(source, data_->source_path(source.name));
  }
  const Surveys surveys = survey(config, added, records, stop);
  // In a cluster, run_pipes() takes on the others, once they are this node's.
  std::erase_if(config.pipes, [&](const PipeConfig& pipe) {
    const PipeRecord& record = records[destination_of(pipe.name)];
    return cluster_ && (!tenure_of(pipe.source) || (!is_new(record) && record.source != pipe.source));
  });
  halt_what_differs(config);
  adopt_pipes(config, added, surveys);
  const std::scoped_lock layout(layout_);
  written_ = written;
}

RunningService::Surveys RunningService::survey(const ServiceConfig& config, Sources& added, Records& records,
                                               const StopSignal& stop) {
  Surveys surveys;
  for (const SourceConfig& source : config.sources) {
    std::vector<const PipeConfig*> pipes;
    std::vector<TablePatterns> filters;
    bool has_changed = false;
    for (const PipeConfig& pipe : config.pipes) {
      const bool differs = records[pipe.name].digest != pipe.digest;
      if (pipe.source != source.name || (pipes_.contains(pipe.name) && !differs)) continue;
      pipes.push_back(&pipe);
      filters.push_back({pipe.include, pipe.exclude});
      if (!is_new(records[pipe.name])) filters.push_back(records[pipe.name].tables);
      has_changed = has_changed || differs;
    }
    if (pipes.empty()) continue;
    std::optional<TableSurvey>& survey = surveys[source.name];
    try {
      if (has_changed) survey = TableSurvey::of_server(source, filters, stop);
    } catch (const Error& error) {
      log(LogLevel::kWarning, "source", source.name,
          fmt::format("{}; the pipes' settings are checked as changes come", error.what()));
    }
    if (!survey) survey = TableSurvey::of_history(source_named(source.name, added));
    if (!survey) continue;
    for (const PipeConfig* pipe : pipes) judge(*survey, *pipe, source, records[pipe->name]);
  }
  return surveys;
}

void RunningService::halt_what_differs(const ServiceConfig& config) {
  std::vector<Pipe*> differing;
  for (const auto& [name, pipe] : pipes_) {
    const PipeConfig* wanted = named(config.pipes, name);
    const bool stays = wanted != nullptr && wanted->digest == pipe->config().digest &&
                       named(config.sources, wanted->source)->digest == sources_.at(wanted->source)->config().digest;
    if (!stays) differing.push_back(pipe.get());
  }
  for (Pipe* pipe : differing) pipe->ask_to_halt();
  const Pipe::Clock::time_point deadline = Pipe::default_deadline();
  for (Pipe* pipe : differing) pipe->halt(deadline);
}

void RunningService::adopt_pipes(const ServiceConfig& config, Sources& added, const Surveys& surveys) {
  // All are stored before any takes effect, so that a full disk leaves the old configuration whole.
  Records records = stored_records();
  std::map<RecordStore*, std::vector<PipeRecord>> changed;
  for (const PipeConfig& pipe : config.pipes) {
    const auto survey = surveys.find(pipe.source);
    if (take_on(records[pipe.name], pipe, source_named(pipe.source, added).relay().log.end().has_value(),
                survey == surveys.end() ? kNoSurvey : survey->second)) {
      changed[&store_of(pipe.source)].push_back(records[pipe.name]);
    }
  }
  for (const auto& [store, its_records] : changed) store->save(its_records, true);
  replace(config, added, records);
}

// Readies the record of a pipe that is to run here, and gives whether it has changed.
bool RunningService::take_on(PipeRecord& record, const PipeConfig& pipe, bool source_has_begun,
                             const std::optional<TableSurvey>& survey) {
  make_directory(data_->pipe_path(pipe.name));
  const std::string node = cluster_ ? cluster_->elector.node_id() : "";
  const bool has_moved = !pipes_.contains(pipe.name) && !record.node.empty() && record.node != node;
  // What this node's sink remembers is outdated, and would have it cut another node's lines off a shared file.
  if (has_moved && pipe.sink->has_local_checkpoint()) {
    remove_path(data_->sink_state_path(pipe.name));
    record.sink_has_checkpoint = false;
  }
  const bool has_changed = has_moved || record.digest != pipe.digest;
  adopt(record, pipe, source_has_begun, survey ? &*survey : nullptr);
  record.node = node;
  return has_changed;
}

void RunningService::replace(const ServiceConfig& config, Sources& added, Records& records) {
  const std::scoped_lock layout(layout_);
  std::erase_if(pipes_, [&](const auto& entry) {
    const PipeConfig* wanted = named(config.pipes, entry.first);
    return wanted == nullptr || wanted->source != entry.second->config().source;
  });
  std::erase_if(sources_, [&](const auto& entry) { return named(config.sources, entry.first) == nullptr; });
  sources_.merge(added);
  for (const SourceConfig& source : config.sources) {
    if (Source& old = *sources_.at(source.name); old.config().digest != source.digest) old.reconfigure(source);
  }
  for (const PipeConfig& wanted : config.pipes) {
    PipeRecord record = std::move(records.extract(wanted.name).mapped());
    std::unique_ptr<Pipe>& pipe = pipes_[wanted.name];
    if (!pipe) {
      pipe = std::make_unique<Pipe>(*data_, *sources_.at(wanted.source), wanted, std::move(record),
                                    tenure_of(wanted.source));
    } else if (pipe->config().digest != wanted.digest) {
      pipe->reconfigure(wanted);
      pipe->keeper().note([&](PipeRecord& old) { old = std::move(record); });
    }
  }
  keep_idle(records);
}

void RunningService::keep_idle(Records& records) {
  idle_.clear();
  for (auto& [name, record] : records) {
    if (!record.is_forgotten && !record.name.empty()) idle_.push_back(std::move(record));
  }
}

void RunningService::start() {
  const std::scoped_lock locks(steering_, layout_);
  for (const auto& [name, source] : sources_) {
    if (source->is_started()) continue;
    // Until the cluster's records are read, all of it may be needed, and an empty log doesn't know where to begin.
    if (cluster_) source->keep_from(0);
    if (!cluster_ || tenure_of(name) || source->relay().log.end()) start_source(*source);
  }
  for (const auto& [name, pipe] : pipes_) pipe->start();
  if (canal_) canal_->start();
}

void RunningService::start_source(Source& source) {
  const bool has_seed = cluster_ && cluster_->seeds.contains(source.config().name);
  source.start(has_seed ? std::optional(cluster_->seeds.at(source.config().name)) : std::nullopt);
}

void RunningService::set_reload_error(std::string error) {
  const std::scoped_lock layout(layout_);
  reload_error_ = std::move(error);
}

void RunningService::keep_house() {
  if (cluster_) follow_cluster();
  for (const auto& [name, source] : sources_) source->keep_house(false);
}

void RunningService::shut_down() {
  if (canal_) canal_->stop();
  const std::scoped_lock steering(steering_);
  if (std::exchange(is_shut_down_, true)) return;
  if (cluster_) leave_cluster();
  halt_what_differs({});
  const std::scoped_lock layout(layout_);
  for (const auto& [name, source] : sources_) {
    if (!source->is_started()) continue;
    source->stop();
    source->keep_house(true);
  }
}

ServiceStatus RunningService::status() {
  const std::shared_lock layout(layout_);
  ServiceStatus status{true, std::chrono::duration<double>(std::chrono::steady_clock::now() - started_at_).count(),
                       reload_error_};
  for (const auto& [name, source] : sources_) status.sources.push_back(source->status());
  for (const auto& [name, pipe] : pipes_) status.pipes.push_back(pipe->status());
  for (const PipeRecord& record : idle_) {
    if (pipes_.contains(record.name)) continue;
    status.pipes.emplace_back(status_of(record)).health.state = idle_state(record, written_);
  }
  if (cluster_) add_cluster_status(status);
  return status;
}

std::string RunningService::command(const PipeCommand& command) {
  std::optional<std::string> result = cluster_ ? send_to_leader(command) : std::nullopt;
  return result ? std::move(*result) : command_here(command);
}

std::string RunningService::command_here(const PipeCommand& command) {
  const std::scoped_lock steering(steering_);
  if (is_shut_down_) fail(ErrorKind::kConnection, "the service is stopping; run the command again");
  const auto found = pipes_.find(command.pipe);
  std::string result = found == pipes_.end() ? command_removed(command) : carry_out(command, *found->second);
  log(LogLevel::kInfo, {}, {}, "by command, " + result);
  return result;
}

std::string RunningService::command_removed(const PipeCommand& command) {
  PipeRecord record = find_record(cluster_ ? cluster_records() : data_->pipes(), command.pipe);
  if (idle_state(record, written_) != RunState::kRemoved) {
    fail(ErrorKind::kConnection, "the pipe {} is on its way to another node or source; run the command again",
         command.pipe);
  }
  if (command.verb != PipeCommand::Verb::kForget) {
    fail(ErrorKind::kUsage, "the pipe {} is not in the configuration; add it again, or run rowtap pipe forget",
         command.pipe);
  }
  record.is_paused = false;
  record.fault.reset();
  std::string result = apply_command(command, record);
  save_removed(record);
  remove_path(data_->catch_up_path(record.name));
  const std::scoped_lock layout(layout_);
  std::erase_if(idle_, [&](const PipeRecord& removed) { return removed.name == record.name; });
  return result;
}

std::string RunningService::carry_out(const PipeCommand& command, Pipe& pipe) {
  using Verb = PipeCommand::Verb;
  PipeKeeper& keeper = pipe.keeper();
  // On a copy first, so that a command which doesn't apply leaves the pipe running.
  PipeRecord trial = keeper.copy();
  if (command.verb == Verb::kForget && !trial.is_paused && !trial.fault) {
    fail(ErrorKind::kUsage,
         "the pipe {} is running, and would lose its position; pause it or remove it from the configuration first",
         command.pipe);
  }
  std::string result = apply_command(command, trial);
  if (command.verb == Verb::kSnapshot && !(command.tables.empty() && command.where.empty())) {
    check_snapshot_request(sources_.at(pipe.config().source)->config(), pipe.config(), command.tables, command.where);
  }
  pipe.halt();
  const bool drops_subscriber = command.verb == Verb::kForget && destination_of(command.pipe) != command.pipe;
  try {
    keeper.change([&](PipeRecord& record) {
      result = apply_command(command, record);
      if (!drops_subscriber) adopt(record, pipe.config(), true, nullptr);
    });
  } catch (const Error&) {
    pipe.start();
    throw;
  }
  if (drops_subscriber) {
    drop_subscriber(command.pipe);
    return result;
  }
  pipe.start();
  if (command.verb != Verb::kRewind || !keeper.await_start(std::chrono::seconds(5))) return result;
  const PipeRecord moved = keeper.copy();
  if (moved.fault && (moved.start || moved.fault->cause == PipeFault::Cause::kRewind))
    fail(ErrorKind::kPosition, "{}", moved.fault->message);
  return result;
}

}  // namespace rowtap

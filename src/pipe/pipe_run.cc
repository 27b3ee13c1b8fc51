#include "pipe/pipe_run.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/digests.h"
#include "pipe/outlet.h"
#include "pipe/table_survey.h"
#include "relay/wording.h"
#include "snapshot/table_list.h"

namespace rowtap {
namespace {

using OrderKind = SnapshotOrder::Kind;

std::string filter_hash(const PipeConfig& pipe) {
  std::string text;
  for (std::vector<std::string> patterns : {pipe.include, pipe.exclude}) {
    std::ranges::sort(patterns);
    for (const std::string& pattern : patterns) text += pattern + '\0';
    text += '\n';
  }
  return fmt::format("{:08x}", crc32_of(text));
}

}  // namespace

void PipeRun::run() {
  try {
    keeper_->locate();
    while (!context_->stop.raised() && attempt()) {
    }
  } catch (const Stopped&) {
    context_->stop.raise();
  } catch (const std::exception& error) {
    stop({error.what()});
  }
  if (context_->outlet != nullptr) context_->outlet->stand_by(*context_, *keeper_);
  keeper_->save(true);
}

// Whether another is to follow.
bool PipeRun::attempt() {
  try {
    const PipeRecord& record = keeper_->record();
    if (record.fault) return false;
    if (!record.is_paused) {
      deliver();
    } else if (record.start) {
      settle_start();
    }
    return false;
  } catch (const Replay& replay) {
    suspicion_ = replay.suspicion;
    return true;
  } catch (PipeStop& stopped) {
    stop(std::move(stopped.fault));
    return false;
  } catch (const Error& error) {
    return survive(error);
  }
}

bool PipeRun::survive(const Error& error) {
  context_->require_tenure();
  const std::string message = in_pipe_terms(error.what(), context_->config->name);
  if (is_passing(error.kind())) {
    context_->board->fail(RunState::kRetrying, message);
    keeper_->save(false);
    context_->stop.sleep(backoff_.next());
    return true;
  }
  if (error.kind() == ErrorKind::kPosition && context_->config->recovers && !keeper_->record().start) {
    recover(message.substr(0, message.find(';')), true);
    return true;
  }
  stop({message});
  return false;
}

void PipeRun::stop(PipeFault fault) {
  const bool leaves_rewind = keeper_->record().is_rewinding && keeper_->record().checkpoint;
  if (leaves_rewind) {
    fault = {fmt::format("it was not rewound: {}. With rowtap pipe resume {} it goes on where it was", fault.message,
                         context_->config->name),
             PipeFault::Cause::kRewind};
  }
  // The state follows the record, so that a command which it prompts finds the fault.
  keeper_->note([&](PipeRecord& record) {
    record.fault = fault;
    if (!leaves_rewind) return;
    record.is_rewinding = false;
    record.start.reset();
  });
  keeper_->locate();
  context_->board->fail(RunState::kStopped, fault.message);
}

void PipeRun::recover(const std::string& cause, bool from_now) {
  const std::string problem = cause + "; the pipe recovers by copying its tables anew";
  context_->board->count_error(problem);
  context_->warnings.warn(problem);
  keeper_->note([&](PipeRecord& record) {
    record.add_order(OrderKind::kClearAndCopy, {.may_match_nothing = true});
    record.sink_has_checkpoint = false;
    record.add_note(fmt::format("it recovered by a snapshot at {}, as {}; single changes from before are missing",
                                time_text(now_micros()), cause));
    if (!from_now) return;
    record.start = "now";
    record.is_rewinding = true;
    record.origin.reset();
  });
}

void PipeRun::settle_start() {
  Checkpoint found = Feed::resolve(*context_, keeper_->record().start.value_or(""));
  keeper_->change([&](PipeRecord& record) {
    Checkpoint& checkpoint = record.checkpoint ? *record.checkpoint : record.checkpoint.emplace();
    checkpoint.place = found.place;
    checkpoint.schema = found.schema;
    checkpoint.begun.clear();
    record.overrides_sink = std::exchange(record.is_rewinding, false) || record.overrides_sink;
    record.start.reset();
  });
  keeper_->locate();
}

// What the sink needs to know for the patterns of its rules.
bool PipeRun::ignores_case() {
  const RelayLog& log = context_->source->relay().log;
  for (;; context_->bell->wait(std::chrono::seconds(1))) {
    if (const auto newest = log.segment_from(log.head().segment)) return newest->head.ignores_case;
    context_->stop.throw_if_raised();
  }
}

std::optional<std::string> PipeRun::open_sink(std::unique_ptr<Sink>& sink) {
  const PipeConfig& config = *context_->config;
  const bool folds_names = ignores_case();
  sink = config.sink->make({config.name, context_->sink_state_path, folds_names, &context_->abort,
                            [this](const std::string& message) { context_->warnings.warn(message); },
                            config.other_checkpoints, filter_of({config.include, config.exclude}, folds_names),
                            context_->tenure});
  try {
    context_->require_tenure();
    std::optional<std::string> stored = sink->open();
    // Else a node that was deposed meanwhile would have shut its successor out.
    if (context_->tenure != nullptr) context_->tenure->prove();
    return stored;
  } catch (const Refusal& refusal) {
    throw PipeStop{{refusal.reason}};
  }
}

Checkpoint PipeRun::stored_here(bool sink_lacks_checkpoint) {
  const PipeRecord& record = keeper_->record();
  if (sink_lacks_checkpoint && record.sink_has_checkpoint) {
    const std::string cause = record.sink + " has lost the pipe's checkpoint, so it was emptied or replaced";
    if (!context_->config->recovers) {
      throw PipeStop{
          {fmt::format("{0}. Fill it again with rowtap pipe snapshot {1} or rowtap pipe rewind {1}, or go on "
                       "without what it held with rowtap pipe skip {1}",
                       cause, record.name),
           PipeFault::Cause::kEmptiedSink}};
    }
    recover(cause, false);
  }
  if (record.start || !record.checkpoint) settle_start();
  return record.checkpoint.value_or(Checkpoint());
}

Checkpoint PipeRun::stored_in_sink(const std::string& text) {
  const PipeRecord& record = keeper_->record();
  Checkpoint checkpoint = checkpoint_from_json(text, "the checkpoint in " + record.sink);
  if (record.sink_has_checkpoint && checkpoint.owner != record.id) {
    throw PipeStop{
        {fmt::format("another pipe has taken over the checkpoint in {}. Stop that one, or give each its own name or "
                     "checkpoint_key; then rowtap pipe resume {} goes on from the position that is stored here, "
                     "and so repeats what the other one has delivered in its place",
                     record.sink, record.name),
         PipeFault::Cause::kTakenCheckpoint}};
  }
  const bool is_behind = record.checkpoint && !checkpoint.place.has_reached(record.checkpoint->place) &&
                         !checkpoint.place.is_level_with(record.checkpoint->place);
  if (!record.sink_has_checkpoint && (is_behind || checkpoint.owner != record.id)) {
    context_->warnings.warn(
        fmt::format("the pipe goes on from a checkpoint that it found in {}, at {}, whatever its own position, `from` "
                    "or `snapshot`; if that is another pipe's, give this one its own name or checkpoint_key",
                    record.sink, checkpoint.place.to_string()));
  }
  if (record.sink_has_checkpoint && is_behind) {
    context_->warnings.warn(fmt::format("{} has gone back to {}; what it lost is delivered again", record.sink,
                                        checkpoint.place.to_string()));
  }
  // The record tells of the filter that the pipe last ran with, unless the checkpoint is from another data directory.
  if (!record.sink_has_checkpoint && !checkpoint.filter.empty() &&
      checkpoint.filter != filter_hash(*context_->config)) {
    const std::string note =
        "the checkpoint in the sink is from other `include` or `exclude` patterns, so earlier rows of added tables";
    context_->warnings.warn(note + (context_->config->snapshot ? " are copied with all others" : " are missing"));
    keeper_->change([&](PipeRecord& changed) {
      if (!context_->config->snapshot) return changed.add_note(note + " are missing");
      changed.add_order(OrderKind::kCopy, {.may_match_nothing = true});
    });
  }
  return checkpoint;
}

PipeReader::Options PipeRun::reader_options(Checkpoint start, bool is_from_sink) {
  const PipeRecord& record = keeper_->record();
  PipeReader::Options options{.skips = record.skips,
                              .doubts_catalog = record.doubts_catalog,
                              .ignores_case = ignores_case(),
                              .listeners = std::make_shared<SnapshotListeners>()};
  options.listeners->add(keeper_->meter());
  for (const SnapshotOrder& order : record.orders) {
    if (order.number <= start.order) continue;
    start.order = order.number;
    // A clearing that has not begun is cancelled with its copy.
    if (order.kind == OrderKind::kCancel) options.orders.clear();
    if (order.kind != OrderKind::kFirstCopy || !is_from_sink) options.orders.push_back(order);
  }
  start.owner = record.id;
  start.filter = filter_hash(*context_->config);
  options.start = std::move(start);
  return options;
}

// The server may have been down when the service took the pipe on.
void PipeRun::refuse_leaks() {
  const PipeConfig& pipe = *context_->config;
  if (!TableSurvey::may_leak(pipe)) return;
  const auto leaks = TableSurvey::of_server(context_->source->config(), {{pipe.include, pipe.exclude}}, context_->stop)
                         .check(pipe)
                         .leaks;
  if (!leaks.empty()) throw PipeStop{{leaks.front()}};
}

void PipeRun::serve() {
  const PipeRecord& record = keeper_->record();
  if (record.start || !record.checkpoint) settle_start();
  context_->outlet->serve(*context_, *keeper_,
                          [this](Checkpoint start) { return reader_options(std::move(start), false); });
}

void PipeRun::deliver() {
  const PipeRecord& record = keeper_->record();
  if (!record.checkpoint) refuse_leaks();
  // These would mean a later place to a successor, and a sink may take long to answer.
  if (context_->tenure != nullptr && (record.start == "" || record.start == "now")) settle_start();
  if (context_->outlet != nullptr) return serve();
  if (record.start && record.is_rewinding) settle_start();
  std::unique_ptr<Sink> sink;
  std::optional<std::string> stored;
  try {
    stored = open_sink(sink);
  } catch (const Error&) {
    // `now` is not to mean when the sink comes up.
    if (record.start) settle_start();
    throw;
  }
  const bool keeps_checkpoint = sink->keeps_checkpoint();
  const bool is_from_sink = stored && keeps_checkpoint && !record.overrides_sink;
  PipeReader::Options options =
      reader_options(is_from_sink ? stored_in_sink(*stored) : stored_here(keeps_checkpoint && !stored), is_from_sink);
  const bool clears = std::ranges::count(options.orders, OrderKind::kClearAndCopy, &SnapshotOrder::kind) > 0;
  // The sink learns by the check which keys it may hold.
  if (clears)
    (void)TableSurvey::of_server(context_->source->config(), {keeper_->record().tables}, context_->stop)
        .check(*context_->config);

  PipeReader reader(*context_, std::move(options));
  bool has_begun = false;
  // A sink that takes a checkpoint may still fail at every change.
  const auto note_success = [&] {
    backoff_.reset();
    context_->board->set(RunState::kRunning);
  };
  Delivery delivery(*context_, reader, std::move(sink), std::exchange(suspicion_, {}),
                    {.on_confirmed =
                         [&](const Batch& batch) {
                           keeper_->confirm(batch, keeps_checkpoint);
                           if (has_begun || context_->board->state() == RunState::kStarting) note_success();
                         },
                     .on_idle =
                         [&] {
                           keeper_->save(false);
                           note_success();
                         },
                     .reopen = [this](std::unique_ptr<Sink>& renewed) { return open_sink(renewed); }});
  delivery.begin(clears);
  has_begun = true;
  delivery.run();
}

}  // namespace rowtap

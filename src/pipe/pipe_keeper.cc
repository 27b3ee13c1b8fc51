#include "pipe/pipe_keeper.h"

#include "relay/relay_search.h"

namespace rowtap {

PipeKeeper::PipeKeeper(DataDir& data, Tenure* tenure, Source& source, HealthBoard& board, Doorbell& bell,
                       PipeRecord record)
    : store_(tenure != nullptr ? static_cast<RecordStore*>(tenure) : &data),
      tenure_(tenure),
      source_(&source),
      board_(&board),
      hold_(source.relay().log, bell),
      record_(std::move(record)) {}

PipeRecord PipeKeeper::copy() const {
  const std::scoped_lock lock(mutex_);
  return record_;
}

std::optional<std::int64_t> PipeKeeper::client_id() const {
  const std::scoped_lock lock(mutex_);
  return record_.client_id;
}

void PipeKeeper::change(const std::function<void(PipeRecord&)>& edit) {
  PipeRecord changed = record_;
  edit(changed);
  store_->save(changed, true);
  is_saved_ = is_synced_ = true;
  const std::scoped_lock lock(mutex_);
  record_ = std::move(changed);
  changed_.notify_all();
}

void PipeKeeper::note(const std::function<void(PipeRecord&)>& edit) {
  {
    const std::scoped_lock lock(mutex_);
    edit(record_);
    changed_.notify_all();
  }
  is_saved_ = is_synced_ = false;
  save(true);
}

void PipeKeeper::confirm(const Batch& batch, bool sink_keeps_checkpoint) {
  // Before any data follows: else an emptied sink would go unnoticed, or a rewind be done again.
  if (record_.sink_has_checkpoint != sink_keeps_checkpoint || record_.overrides_sink || record_.start) {
    change([&](PipeRecord& record) {
      record.checkpoint = batch.checkpoint;
      record.sink_has_checkpoint = sink_keeps_checkpoint;
      record.overrides_sink = false;
      record.start.reset();
    });
  }
  // A successor may have to start from the record, whose tables the store keeps.
  const bool has_new_schema = record_.checkpoint && record_.checkpoint->schema != batch.checkpoint.schema;
  meter_->count(batch.tally, batch.dead_letters, batch.skips.size());
  {
    const std::scoped_lock lock(mutex_);
    record_.checkpoint = batch.checkpoint;
    for (const ChangeName& name : batch.skips) std::erase(record_.skips, name);
    for (const std::string& note : batch.notes) record_.add_note(note);
    record_.doubts_catalog = record_.doubts_catalog && !batch.spot;
    is_catching_up_ = batch.spot && batch.spot->own_log != 0;
    spot_ = batch.spot && !is_catching_up_ ? std::optional(batch.spot->relay) : std::nullopt;
  }
  is_saved_ = is_synced_ = false;
  if (!sink_keeps_checkpoint || has_new_schema || Clock::now() - saved_at_ >= std::chrono::seconds(1)) save(false);
  hold();
}

void PipeKeeper::save(bool survives_power_loss) {
  if (survives_power_loss ? is_synced_ : is_saved_) return;
  saved_at_ = Clock::now();
  try {
    store_->save(record_, survives_power_loss);
    is_saved_ = true;
    is_synced_ = survives_power_loss;
    has_failed_to_save_ = false;
  } catch (const Error& error) {
    // Stopping would keep the relay log from shrinking, and a checkpoint that lags loses nothing.
    if (std::exchange(has_failed_to_save_, true) || tenure_ != nullptr) return;
    const std::string problem = std::string(error.what()) + "; the pipe goes on, and stores its position when it can";
    board_->count_error(problem);
    board_->log(LogLevel::kWarning, problem);
  }
}

void PipeKeeper::hold() {
  if (record_.is_vacant) return hold_.keep_from(RelayLog::kNoSegment);
  if (record_.start && (record_.start->empty() || !record_.fault)) return hold_.keep_from(0);
  if (spot_) return hold_.keep_from(spot_->segment);
  hold_.keep_from(record_.checkpoint ? segment_for(source_->relay().log, record_.checkpoint->place)
                                     : RelayLog::kNoSegment);
}

void PipeKeeper::locate() {
  std::optional<RelayMark> mark;
  if (record_.checkpoint) mark = find_place(source_->relay().log, record_.checkpoint->place).mark;
  {
    const std::scoped_lock lock(mutex_);
    spot_ = mark ? std::optional(mark->spot) : std::nullopt;
    is_catching_up_ = false;
  }
  hold();
  if (tenure_ != nullptr && record_.checkpoint) keep_schema(mark);
}

// For a checkpoint from before the cluster, and for a store that has lost its catalogs.
void PipeKeeper::keep_schema(const std::optional<RelayMark>& mark) {
  Relay& relay = source_->relay();
  const std::optional<RelayPlace> end = relay.log.end();
  const SchemaName& known = record_.checkpoint->schema;
  if (!end || (known && !mark)) return;
  try {
    const SchemaName name = tenure_->keep_schema(mark ? std::optional(mark->at.schema_version) : std::nullopt, [&] {
      return mark ? relay.history.catalog_of(mark->at.schema_version)
                  : relay.history.catalog_at(record_.checkpoint->place, *end);
    });
    if (name && !(known && *known == *name)) note([&](PipeRecord& record) { record.checkpoint->schema = name; });
  } catch (const Error&) {
    // The first batch tries again, if the tenure has lasted.
  }
}

void PipeKeeper::report(PipeStatus& status) const {
  std::unique_lock lock(mutex_);
  status = status_of(record_);
  status.is_catching_up = is_catching_up_;
  const std::optional<RelaySpot> spot = spot_;
  lock.unlock();

  meter_->report(status);
  if (!spot) {
    if (status.position.commit_micros != 0) status.lag_seconds = seconds_since(status.position.commit_micros);
    return;
  }
  const RelayLog& log = source_->relay().log;
  status.lag_bytes = log.bytes_behind(*spot);
  const std::optional<std::int64_t> oldest = *status.lag_bytes == 0 ? std::nullopt : next_commit_micros(log, *spot);
  status.lag_seconds = oldest ? seconds_since(*oldest) : source_->lag_seconds();
}

bool PipeKeeper::await_start(std::chrono::milliseconds timeout) const {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, timeout, [this] { return !record_.start || record_.fault; });
}

PipeStatus status_of(const PipeRecord& record) {
  const std::optional<Checkpoint>& checkpoint = record.checkpoint;
  return {.name = record.name,
          .source = record.source,
          .sink = record.sink,
          .health = {.problem = record.fault ? record.fault->message : std::string()},
          .position = checkpoint ? position_status(checkpoint->place) : PositionStatus(),
          .notes = record.notes,
          .snapshot = {.is_active = record.has_waiting_order() || (checkpoint && !checkpoint->snapshot.empty())},
          .client_id = record.client_id,
          .subscription = record.subscription.value_or("")};
}

}  // namespace rowtap

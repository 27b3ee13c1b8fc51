#include "stream/checkpoint_keeper.h"

#include "base/fail.h"

namespace rowtap {
namespace {

bool is_same_transaction(const TransactionHead& ours, const TransactionHead& theirs) {
  return ours.start == theirs.start && ours.gtid == theirs.gtid && ours.server_id == theirs.server_id &&
         ours.commit_micros == theirs.commit_micros;
}

}  // namespace

CheckpointKeeper::CheckpointKeeper(Capture& capture, bool reads_files, const std::optional<StreamCheckpoint>& resumed)
    : capture_(&capture), is_resumed_(resumed.has_value()) {
  StreamOptions& options = capture.context().options;
  if (!resumed) {
    now_ = {.is_of_files = reads_files,
            .tables = std::make_shared<const SharedCatalog>(Catalog()),
            .lacks_tables = !reads_files,
            .may_skip_ddl = !reads_files && std::holds_alternative<GtidSet>(parse_from(options.from))};
    return;
  }
  done_ = resumed->state_;
  now_ = *done_;
  if (now_.is_of_files != reads_files) {
    fail(ErrorKind::kUsage, "the checkpoint is from {}; give its position() as `from` instead",
         reads_files ? "a server, not from files" : "files, not from a server");
  }
  if (!options.snapshot && !now_.snapshot.value_or("").empty()) {
    fail(ErrorKind::kUsage, "the checkpoint is from the middle of a snapshot; set `snapshot` to finish it");
  }
  awaits_begun_ = !now_.begun.empty();
  seeks_last_ = reads_files && now_.place.history.has_last;
  if (reads_files) return;
  capture.context().resumes_at = now_.place;
  // Only behind a GTID set does the origin watch for DDL that the server leaves out.
  options.from = now_.may_skip_ddl ? now_.place.to_string() : "";
  options.schema_dump.clear();
}

void CheckpointKeeper::open() {
  if (is_resumed_ && !now_.is_of_files) capture_->schemas().replace_catalog(now_.tables->catalog());
}

bool CheckpointKeeper::is_at_start() const {
  if (now_.is_of_files) return true;
  Origin& origin = capture_->origin();
  return origin.window().has_opened() && !origin.outage() && capture_->place().file_time != 0;
}

bool CheckpointKeeper::tend() {
  if (has_started_) {
    if (now_.lacks_tables) complete_tables();
    return false;
  }
  if (is_at_start()) start();
  return has_started_;
}

void CheckpointKeeper::start() {
  if (now_.lacks_tables) complete_tables();
  has_started_ = true;
  move();
}

// All of them now: after a restart, DDL may have made the server's catalog useless for this place.
void CheckpointKeeper::complete_tables() {
  Origin& origin = capture_->origin();
  const LogCursor& cursor = capture_->cursor();
  if (cursor.in_transaction() && !cursor.starts_transaction()) return;
  if (origin.outage() || std::chrono::steady_clock::now() < next_try_) return;
  if (tables_grow_at_ && cursor.position() < *tables_grow_at_ && origin.server_name() == tables_server_) return;
  if (now_.may_skip_ddl) {
    const Place place = capture_->place();
    if (place.skips_until && place.position < *place.skips_until) return;
    now_.may_skip_ddl = false;
  }
  // A dump can't be read before the log has told the server's dialect.
  if (cursor.format().server.number != 0) capture_->settle_dump(true);
  try {
    Origin::CatalogHere here = origin.catalog_here();
    capture_->schemas().complete_catalog(std::move(here.catalog));
    tables_grow_at_ = here.grows_at;
    tables_server_ = origin.server_name();
    now_.lacks_tables = here.grows_at.has_value();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kConnection) throw;
    next_try_ = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  }
  note_tables();
}

void CheckpointKeeper::note_tables() {
  // DDL that is left out right behind a checkpoint would go unnoticed, so such a one defines no table.
  const Catalog& catalog = capture_->schemas().catalog();
  if (now_.may_skip_ddl || catalog.is_copy_of(now_.tables->catalog())) return;
  now_.tables = std::make_shared<const SharedCatalog>(catalog);
}

bool CheckpointKeeper::enter_transaction() {
  begun_key_.clear();
  first_seq_ = 0;
  if (seeks_last_) return false;
  if (!capture_->has_changes() && now_.begun.empty()) return true;
  const TransactionHead& head = capture_->cursor().transaction();
  Transaction transaction;
  describe(head, transaction);
  begun_key_ = begun_key_of(transaction.id, head);
  first_seq_ = first_undelivered(now_.begun, transaction.id, head);
  // Without GTID events, the log may show only at a transaction's end that it is the first.
  has_started_ = has_started_ || capture_->has_changes();
  move();
  return true;
}

void CheckpointKeeper::leave_transaction() {
  const LogCursor& cursor = capture_->cursor();
  if (seeks_last_) {
    seeks_last_ = !is_same_transaction(cursor.transaction(), now_.place.history.last);
    // The files that defined the tables may be gone by now.
    if (!seeks_last_) capture_->schemas().replace_catalog(now_.tables->catalog());
    return;
  }
  awaits_begun_ = false;
  now_.begun.erase(begun_key_);
  if (now_.is_of_files) {
    // Before `from`, the tables of a dump are not yet in effect.
    if (!capture_->origin().window().has_opened() || !capture_->has_changes()) return;
    now_.place.position = cursor.position();
    now_.place.history = cursor.history();
  }
  note_tables();
}

void CheckpointKeeper::finish() {
  // A stream from now until the end may be over before its first event.
  if (!has_started_ && capture_->origin().window().has_opened() && !capture_->origin().outage()) start();
  if (!seeks_last_) return;
  fail(
      ErrorKind::kPosition,
      "the checkpoint's last transaction, at {}, is not in the files or lies behind `until`; give the file that has it "
      "and those after it",
      now_.place.history.last.start.to_string());
}

void CheckpointKeeper::note_snapshot(const std::string& progress) {
  if (now_.snapshot != progress) now_.snapshot = progress;
}

CheckpointKeeper::State CheckpointKeeper::state_here() const {
  State state = now_;
  if (!state.is_of_files) state.place = capture_->place();
  return state;
}

bool CheckpointKeeper::move() {
  if (!has_started_) return false;
  State state = state_here();
  if (done_ && state.place == done_->place && state.begun == done_->begun && state.tables == done_->tables &&
      state.snapshot == done_->snapshot) {
    return false;
  }
  done_ = std::make_shared<const State>(std::move(state));
  return true;
}

std::optional<StreamCheckpoint> CheckpointKeeper::checkpoint() const {
  return done_ ? std::optional(StreamCheckpoint(done_)) : std::nullopt;
}

StreamCheckpoint CheckpointKeeper::checkpoint_before(std::uint64_t seq) const {
  if (seq <= first_seq_) return StreamCheckpoint(done_);
  auto state = std::make_shared<State>(*done_);
  state->begun[begun_key_] = seq;
  return StreamCheckpoint(std::move(state));
}

StreamCheckpoint CheckpointKeeper::checkpoint_behind_all() const {
  return StreamCheckpoint(std::make_shared<const State>(state_here()));
}

}  // namespace rowtap

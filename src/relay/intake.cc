#include "relay/intake.h"

#include <memory>

#include "base/fail.h"
#include "relay/wording.h"

namespace rowtap {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kFlushBytes = std::size_t{256} << 10;
// A checksum may fail once on the way; three times it is the log's own fault.
constexpr int kMostFailures = 3;

bool may_pass(ErrorKind kind) {
  return kind == ErrorKind::kConnection || kind == ErrorKind::kAccess || kind == ErrorKind::kServer;
}

}  // namespace

Intake::Intake(Relay& relay, HealthBoard& board, Options options)
    : relay_(&relay),
      board_(&board),
      options_(std::move(options)),
      server_name_(options_.source.server.endpoints.front().to_string()),
      doubts_catalog_(options_.doubts_catalog),
      thread_([this] { run(); }) {}

Intake::~Intake() {
  stop_.raise();
  {
    const std::scoped_lock lock(mutex_);
    if (capture_ != nullptr) capture_->context().stop.raise();
  }
  thread_.join();
}

void Intake::renew(bool doubts_catalog) {
  const std::scoped_lock lock(mutex_);
  if (!doubts_catalog) {
    owes_segment_ = true;
    return;
  }
  doubts_catalog_ = true;
  if (capture_ != nullptr) capture_->context().stop.raise();
}

std::optional<Error> Intake::failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

std::string Intake::server_name() const {
  const std::scoped_lock lock(mutex_);
  return server_name_;
}

std::optional<double> Intake::lag_seconds() const {
  const std::int64_t since = behind_since_micros_;
  if (since == kLagUnknown) return std::nullopt;
  return since == kAtHead ? 0 : seconds_since(since);
}

void Intake::attach(Capture* capture) {
  const std::scoped_lock lock(mutex_);
  capture_ = capture;
}

void Intake::run() {
  while (!stop_.raised()) {
    try {
      try {
        follow();
      } catch (const Error& error) {
        if (!survive(error)) return;
      } catch (const std::exception& error) {
        if (!survive(Error(ErrorKind::kServer, error.what()))) return;
      }
    } catch (const Stopped&) {
      continue;
    }
  }
}

bool Intake::survive(const Error& error) {
  behind_since_micros_ = kLagUnknown;
  const ErrorKind kind = error.kind();
  const bool is_certain = kind == ErrorKind::kPosition || kind == ErrorKind::kDiverged;
  if (kind == ErrorKind::kIo) {
    board_->fail(RunState::kPaused, error.what());
  } else if (may_pass(kind) || (!is_certain && ++failures_in_a_row_ < kMostFailures)) {
    board_->fail(RunState::kRetrying, error.what());
  } else if (options_.is_catch_up) {
    {
      const std::scoped_lock lock(mutex_);
      failure_ = error;
    }
    relay_->log.ring_readers();
    return false;
  } else if (is_broken_ || (!options_.starts_at && !relay_->log.end() && !relay_->history.newest())) {
    board_->fail(RunState::kStopped, in_source_terms(error.what()));
    stop_.sleep(30s);
  } else {
    const std::string problem =
        in_pipe_terms(error.what(), "NAME") +
        ". The relay log goes on from the server's head, and each pipe stops when it reaches this place";
    board_->count_error(problem);
    board_->log(LogLevel::kError, problem);
    is_broken_ = true;
    return true;
  }
  stop_.sleep(backoff_.next());
  return true;
}

StreamOptions Intake::stream_options(bool resumes) {
  const SourceConfig& source = options_.source;
  const bool is_first_start = !resumes && !is_broken_;
  return {.filter = TableFilter({"*.*", "mysql.*"}, {}),
          .from = is_first_start ? source.from : "",
          // A catch-up is given one only where it is meant for its start.
          .schema_dump = is_first_start || (options_.is_catch_up && !relay_->log.end()) ? source.schema_dump : "",
          .with_sql = source.with_sql,
          .server_id = source.server_id,
          .on_warning =
              [this](const std::string& message) {
                // The state tells of outages.
                if (message.ends_with("; reconnecting")) return board_->count_error(message);
                board_->log(LogLevel::kWarning, in_source_terms(message));
              },
          .on_notice = [this](const std::string& message) { board_->log(LogLevel::kInfo, message); }};
}

void Intake::follow() {
  relay_->log.discard_unpublished();
  if (board_->state() == RunState::kPaused) relay_->log.trim(true);
  wait_for_room();
  std::optional<RelayPlace> stored = relay_->log.end();
  // Without its segments, the history still knows a place and the tables there.
  if (!stored) stored = relay_->history.newest();
  const std::optional<Catalog> catalog = relay_->history.go_back_to(stored ? stored->schema_version : 0);
  const std::optional<RelayPlace> lost = is_broken_ ? std::exchange(stored, std::nullopt) : std::nullopt;

  const std::optional<Place> resumes_at = stored ? stored->place : is_broken_ ? std::nullopt : options_.starts_at;
  Capture capture(stream_options(resumes_at.has_value()));
  capture.context().resumes_at = resumes_at;
  capture.context().defers_refusals = true;
  const std::unique_ptr<Intake, void (*)(Intake*)> attached(this, [](Intake* self) { self->attach(nullptr); });
  attach(&capture);
  stop_.throw_if_raised();
  capture.set_origin(make_server_origin(options_.source.server, capture.context()));
  capture.open();

  const Capture::Step first_step = find_start(capture);
  std::optional<Position> catalog_grows_at;
  if (stored && catalog) {
    capture.settle_dump(false);
    capture.schemas().replace_catalog(*catalog);
  } else {
    catalog_grows_at = seed_catalog(capture, resumes_at.value_or(capture.place()));
  }
  const bool doubts = doubts_catalog_.exchange(false);
  if (doubts || options_.doubts_catalog) capture.schemas().doubt_catalog();

  if (lost) relay_->history.close(lost->place);
  RelayWriter writer(*relay_, capture, is_broken_);
  is_broken_ = false;
  if (doubts && !options_.is_catch_up) writer.flush(true);
  if (first_step == Capture::Step::kTransaction) writer.add_transaction();
  // After a full disk, only a write shows that it is over.
  if (board_->state() != RunState::kPaused) board_->set(RunState::kRunning);
  try {
    take_in(capture, writer, catalog_grows_at);
  } catch (const Error& error) {
    // What came before the fault is sound, and the server may not have it for long.
    if (error.kind() != ErrorKind::kIo) writer.flush();
    throw;
  }
}

// Reads up to the first wanted transaction. Returns kTransaction if that has ended already.
Capture::Step Intake::find_start(Capture& capture) {
  for (;;) {
    capture.origin().tend();
    const bool has_opened = capture.origin().window().has_opened();
    if (has_opened && capture.place().file_time != 0 && is_connected(capture)) return Capture::Step::kEvent;
    const Capture::Step step = capture.next(1s);
    if (step == Capture::Step::kIdle) is_connected(capture);
    // A start at the server's newest GTIDs opens only with the next transaction, which may never come.
    const LogCursor& cursor = capture.cursor();
    if (step == Capture::Step::kEvent && is_heartbeat(cursor.event().type) && !cursor.in_transaction() &&
        capture.place().file_time != 0) {
      return step;
    }
    if (step != Capture::Step::kTransaction) continue;
    if (capture.has_changes()) return step;
    capture.settle();
  }
}

std::optional<Position> Intake::seed_catalog(Capture& capture, const Place& start) {
  std::optional<Catalog> known = options_.catalog_at ? options_.catalog_at(start) : std::nullopt;
  capture.settle_dump(!known);
  if (known) {
    capture.schemas().replace_catalog(std::move(*known));
    return std::nullopt;
  }
  // All of it now: after a restart, DDL may have made the server's catalog useless for this place.
  Origin::CatalogHere here = capture.origin().catalog_here();
  capture.schemas().complete_catalog(std::move(here.catalog));
  return here.grows_at;
}

void Intake::take_in(Capture& capture, RelayWriter& writer, std::optional<Position> catalog_grows_at) {
  const LogCursor& cursor = capture.cursor();
  std::chrono::milliseconds wait = 0ms;
  std::size_t bytes_since_flush = 0;
  for (;;) {
    const Capture::Step step = capture.next(wait);
    bool is_quiet = false;
    if (step == Capture::Step::kIdle) {
      is_quiet = wait != 0ms;
      wait = is_quiet ? 1s : 100ms;
      writer.note_move();
    } else if (step == Capture::Step::kTransaction) {
      behind_since_micros_.store(std::max<std::int64_t>(cursor.transaction().commit_micros, 1),
                                 std::memory_order_relaxed);
      transactions_.fetch_add(1, std::memory_order_relaxed);
      writer.add_transaction();
    } else if (cursor.role() == EventRole::kControl) {
      is_quiet = is_heartbeat(cursor.event().type);
      writer.note_move();
    }
    if (step != Capture::Step::kIdle && !is_quiet) {
      wait = 0ms;
      bytes_since_flush += cursor.event().size;
    }
    if (catalog_grows_at && !cursor.in_transaction() && cursor.position() >= *catalog_grows_at) {
      catalog_grows_at.reset();
      capture.schemas().complete_catalog(capture.origin().catalog_here().catalog);
      writer.add_catalog();
    }
    if (step != Capture::Step::kIdle && !is_quiet && bytes_since_flush < kFlushBytes) continue;

    const bool has_news = writer.unflushed_bytes() > 0;
    writer.flush(owes_segment_.exchange(false));
    if (has_news) wait_for_room();
    bytes_since_flush = 0;
    if (!is_connected(capture) || !(has_news || is_quiet)) continue;
    if (is_quiet && !cursor.in_transaction()) {
      behind_since_micros_ = kAtHead;
      at_head_micros_ = now_micros();
    }
    if (has_news) failures_in_a_row_ = 0;
    backoff_.reset();
    board_->set(RunState::kRunning);
  }
}

bool Intake::is_connected(Capture& capture) {
  const std::optional<std::string> outage = capture.origin().outage();
  if (outage && !outage->empty()) {
    behind_since_micros_ = kLagUnknown;
    board_->set(RunState::kRetrying, *outage);
  }
  if (!outage && board_->state() != RunState::kRunning) {
    const std::scoped_lock lock(mutex_);
    server_name_ = capture.origin().server_name();
    if (!options_.is_catch_up) expiry_.follow(server_name_);
  }
  return !outage;
}

void Intake::wait_for_room() {
  RelayLog& log = relay_->log;
  while (log.is_at_cap() || log.is_disk_full()) {
    log.trim(!log.is_at_cap());
    if (log.is_disk_full()) {
      board_->set(RunState::kPaused, fmt::format("the disk of {} is full; make room, or get the slowest pipe going. "
                                                 "Nothing is lost while the server keeps its binlog",
                                                 log.directory()));
    } else if (!log.is_at_cap()) {
      return;
    } else if (!options_.is_catch_up) {
      board_->set(
          RunState::kPaused,
          "the relay log has reached relay_max_size; get the slowest pipe going, remove it, or raise the limit. "
          "Nothing is lost while the server keeps its binlog");
    }
    stop_.sleep(50ms);
  }
}

}  // namespace rowtap

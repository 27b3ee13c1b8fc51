#include "stream/change_flow.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "stream/position_text.h"

namespace rowtap {
namespace {

// How much of the log one read passes over before it lets the caller flush what it holds.
constexpr std::size_t kMostBytesPerRead = std::size_t{4} << 20;

}  // namespace

ChangeFlow::ChangeFlow(StreamOptions options) : capture_(std::move(options)), decoder_(capture_.context().warnings) {}

CheckpointKeeper& ChangeFlow::keep_checkpoints(bool reads_files, const std::optional<StreamCheckpoint>& resumed) {
  return keeper_.emplace(capture_, reads_files, resumed);
}

void ChangeFlow::use_server(ServerAddress server) {
  StreamOptions& options = capture_.context().options;
  const bool has_copied = keeper_ && keeper_->resumed_snapshot() == "";
  if (options.snapshot && !has_copied) {
    const bool ends_with_copy = options.until == "end";
    if (ends_with_copy) options.until.clear();
    const bool starts_in_the_past = !capture_.context().resumes_at && !options.from.empty() && options.from != "now";
    if (!options.until.empty() || starts_in_the_past) {
      fail(ErrorKind::kUsage,
           "--snapshot copies the tables as they are now, so it takes no --from, and no --until but end");
    }
    add_snapshot(server, ends_with_copy);
  }
  capture_.set_origin(make_server_origin(std::move(server), capture_.context()));
}

void ChangeFlow::use_files(const std::vector<std::string>& paths, std::optional<ServerAddress> server) {
  if (capture_.context().options.snapshot) {
    fail(ErrorKind::kUsage, "a snapshot is merged with a server's stream, not with files");
  }
  capture_.set_origin(make_file_origin(paths, std::move(server), capture_.context()));
}

void ChangeFlow::add_snapshot(ServerAddress server, bool ends_stream) {
  const StreamOptions& options = capture_.context().options;
  const std::optional<std::string> progress = keeper_ ? keeper_->resumed_snapshot() : std::nullopt;
  merger_.emplace(SnapshotMerger::Options{.address = std::move(server),
                                          .filter = options.filter,
                                          .copy = *options.snapshot,
                                          .retry_for = options.retry_for,
                                          .on_warning = options.on_warning,
                                          .on_notice = options.on_notice},
                  capture_.context().stop, progress.value_or(""));
  if (!progress) merger_->request({.where = options.snapshot->where});
  note_snapshot();
  ends_with_copy_ = ends_stream;
  ended_ = ends_stream && merger_->done();
}

void ChangeFlow::note_snapshot() {
  if (keeper_) keeper_->note_snapshot(merger_->progress());
}

std::span<const Change> ChangeFlow::read(std::chrono::milliseconds wait) {
  if (ended()) return {};
  try {
    if (decoder_.has_more()) return observed(decoder_.next_batch());
    if (!capture_.is_open()) {
      capture_.open();
      if (keeper_) keeper_->open();
    }
    return is_copying() ? read_while_copying(wait) : read_transaction(wait);
  } catch (const Stopped&) {
    ended_ = true;
    return {};
  } catch (...) {
    ended_ = true;
    decoder_.drop();
    throw;
  }
}

std::string ChangeFlow::position() const {
  // A transaction is settled when its first changes go out.
  return is_copying() ? std::string() : position_text(capture_, decoder_.has_more());
}

std::span<const Change> ChangeFlow::observed(std::span<const Change> changes) {
  if (!merger_) return changes;
  merger_->observe(changes);
  note_snapshot();
  return changes;
}

std::span<const Change> ChangeFlow::read_while_copying(std::chrono::milliseconds wait) {
  using Clock = std::chrono::steady_clock;
  if (keeper_ && !keeper_->admits_snapshot()) return observed(read_transaction(wait));
  const Clock::time_point start = Clock::now();
  std::chrono::milliseconds left = wait;
  do {
    capture_.context().stop.throw_if_raised();
    const SnapshotStep step = merger_->poll(capture_.place());
    note_snapshot();
    if (step.kind == SnapshotStep::Kind::kRows) return step.rows;
    if (merger_->done()) {
      ended_ = ends_with_copy_;
      break;
    }
    if (const auto changes = read_transaction(std::min(step.wait, left)); !changes.empty()) return observed(changes);
    left = wait - std::chrono::floor<std::chrono::milliseconds>(Clock::now() - start);
  } while (left.count() > 0 && !ended_);
  return {};
}

std::span<const Change> ChangeFlow::read_transaction(std::chrono::milliseconds wait) {
  capture_.origin().tend();
  for (std::size_t bytes = 0; bytes < kMostBytesPerRead; bytes += capture_.cursor().event().body.size() + 64) {
    if (keeper_ && keeper_->tend()) break;
    const Capture::Step step = capture_.next(wait);
    // An idle server's heartbeats would take long to add up, and the checkpoint may have moved.
    if (step == Capture::Step::kEvent && !(keeper_ && is_heartbeat(capture_.cursor().event().type))) continue;
    if (step != Capture::Step::kTransaction) {
      ended_ = step == Capture::Step::kEnd;
      if (ended_ && keeper_) keeper_->finish();
      break;
    }
    std::span<const Change> changes;
    const bool is_new = !keeper_ || keeper_->enter_transaction();
    if (is_new && capture_.has_changes()) changes = decoder_.start(capture_.raw(), capture_.transaction());
    capture_.settle();
    if (keeper_) keeper_->leave_transaction();
    // A chunk may be waiting for this very transaction.
    if (!changes.empty() || is_copying()) return changes;
  }
  return {};
}

}  // namespace rowtap

#include "verify/follower.h"

#include "base/fail.h"
#include "snapshot/log_mark.h"
#include "snapshot/table_list.h"

namespace rowtap::verify {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Behind a pipe that lags for long they lie further apart, which only allows a slot more of its earlier contents.
constexpr std::size_t kMostMilestones = 1024;

StreamOptions stream_options(const Job& job) {
  return {.filter = TableFilter(job.pipe.include, job.pipe.exclude),
          .statements = job.pipe.statements,
          .retry_for = job.patience,
          .on_warning = job.on_warning};
}

// The head of another server, which may lag, says nothing of what the pipe has written.
ServerAddress address_of(const ServerIdentity& server, ServerAddress address, ReadingLink& link) {
  link.keep_to(server);
  address.endpoints = {link.connection().endpoint()};
  return address;
}

}  // namespace

Follower::Follower(const Job& job, const ServerIdentity& server, SinkVerifier& sink, Model& model,
                   SinkVerifier::Notify on_skip)
    : job_(&job),
      server_(server),
      capture_(stream_options(job)),
      decoder_(capture_.context().warnings),
      link_(job.server, capture_.context().stop),
      address_(address_of(server, job.server, link_)),
      modeller_(job.pipe, link_.settings().lower_case_table_names, sink, model, std::move(on_skip)) {
  capture_.set_origin(make_server_origin(address_, capture_.context()));
  capture_.open();
  // A stream that starts by GTIDs knows its offset only then.
  follow_to_head();
  latest_.place = capture_.place();
}

void Follower::read_tables() {
  const StreamContext& context = capture_.context();
  // The keys of a table that it can't see would pass for extra ones.
  const TableScope scope(context.options.filter, {}, link_.settings().lower_case_table_names);
  if (!scope.is_within(ReadGrants(link_.connection()))) {
    fail(ErrorKind::kAccess,
         "its filter may match tables that the account can't read; name only databases and tables that it can in "
         "`include`, or run {}",
         link_.connection().grant_statement("SELECT"));
  }
  merger_.emplace(SnapshotMerger::Options{.address = address_,
                                          .filter = context.options.filter,
                                          .copy = {.rows_per_second = job_->rows_per_second},
                                          .retry_for = job_->patience,
                                          .wait_for = job_->patience,
                                          .on_warning = job_->on_warning},
                  context.stop);
  merger_->request({.may_match_nothing = true});
  while (!merger_->done()) {
    const SnapshotStep step = merger_->poll(capture_.place());
    if (step.kind == SnapshotStep::Kind::kTableStart) modeller_.add_table(*step.table);
    for (const Change& row : step.rows) modeller_.take(row, std::nullopt);
    if (step.kind == SnapshotStep::Kind::kWait) take_transaction(step.wait);
  }
  merger_.reset();
  // Until here the model has kept no earlier contents.
  milestones_ = {latest_};
}

bool Follower::take_transaction(std::chrono::milliseconds wait) {
  capture_.origin().tend();
  Capture::Step step = capture_.next(wait);
  // Between transactions it returns at each event, since a mark may lie behind one.
  while (step == Capture::Step::kEvent && capture_.cursor().in_transaction()) step = capture_.next(wait);
  if (step != Capture::Step::kTransaction) return step == Capture::Step::kEvent;

  bool has_changed = false;
  const std::optional<Tick> tick = merger_ || milestones_.empty() ? std::nullopt : std::optional(latest_.tick + 1);
  const auto take = [&](std::span<const Change> changes) {
    if (merger_) merger_->observe(changes);
    for (const Change& change : changes) has_changed |= modeller_.take(change, tick);
  };
  if (capture_.has_changes()) take(decoder_.start(capture_.raw(), capture_.transaction()));
  while (decoder_.has_more()) take(decoder_.next_batch());
  capture_.settle();
  if (has_changed) latest_ = {latest_.tick + 1, capture_.place()};
  if (has_changed && latest_.place.server != server_) throw StartAgain{"the source has failed over"};
  return true;
}

void Follower::follow(std::chrono::milliseconds wait) {
  const Clock::time_point deadline = Clock::now() + wait + 20ms;
  while (take_transaction(std::exchange(wait, 0ms)) && Clock::now() < deadline) {
  }
}

void Follower::follow_until(const std::function<bool(const Place&)>& is_there) {
  Clock::time_point last_event = Clock::now();
  for (Place place = capture_.place(); !is_there(place); place = capture_.place()) {
    if (place.server != server_) throw StartAgain{"the source has failed over"};
    if (take_transaction(100ms)) last_event = Clock::now();
    if (Clock::now() - last_event > job_->patience + job_->server.timeout) {
      fail(ErrorKind::kConnection, "{}: its log does not go on behind {}; was it reset?",
           capture_.origin().server_name(), place.to_string());
    }
  }
}

void Follower::follow_to_head() {
  std::optional<LogMark> mark;
  try {
    mark = take_mark(link_);
  } catch (const Error& error) {
    // It may have been idle for longer than the server allows.
    if (error.kind() != ErrorKind::kConnection) throw;
    link_.drop();
    mark = take_mark(link_);
  }
  follow_until([&](const Place& place) { return mark->is_passed_by(place); });
}

void Follower::follow_to(const Place& place) {
  follow_until([&](const Place& own) { return own.has_reached(place); });
}

Tick Follower::tick() {
  if (milestones_.back().tick == latest_.tick) return latest_.tick;
  if (milestones_.size() == kMostMilestones) {
    for (std::size_t i = 1; i < kMostMilestones / 2; ++i) milestones_[i] = milestones_[2 * i + 1];
    milestones_.resize(kMostMilestones / 2);
  }
  milestones_.push_back(latest_);
  return latest_.tick;
}

std::optional<Tick> Follower::advance_to(const Place& place) {
  const auto is_passed = [&](const Milestone& milestone) {
    return place.server == server_ && (place.has_reached(milestone.place) || place.is_level_with(milestone.place));
  };
  if (!is_passed(milestones_.front())) return std::nullopt;
  while (milestones_.size() > 1 && is_passed(milestones_[1])) milestones_.pop_front();
  return milestones_.front().tick;
}

}  // namespace rowtap::verify

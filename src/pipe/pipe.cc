#include "pipe/pipe.h"

#include "pipe/outlet.h"
#include "pipe/pipe_run.h"
#include "relay/wording.h"

namespace rowtap {

Pipe::Pipe(DataDir& data, Source& source, PipeConfig config, PipeRecord record, std::shared_ptr<Tenure> tenure)
    : data_(&data),
      source_(&source),
      tenure_(std::move(tenure)),
      config_(std::move(config)),
      board_("pipe", config_.name),
      catch_up_board_("pipe", config_.name),
      keeper_(data, tenure_.get(), source, board_, bell_, std::move(record)) {}

Pipe::~Pipe() {
  halt();
  if (outlet_) outlet_->close();
}

void Pipe::reconfigure(PipeConfig config) {
  config_ = std::move(config);
  if (outlet_ && config_.sink->has_outlet()) return;
  if (outlet_) outlet_->close();
  outlet_ = config_.sink->make_outlet(bell_);
}

void Pipe::start() {
  if (context_) return;
  const PipeRecord& record = keeper_.record();
  if (record.fault) {
    board_.set(RunState::kStopped, record.fault->message);
  } else {
    board_.set(record.is_paused ? RunState::kPaused : RunState::kStarting);
  }
  auto context = std::make_unique<PipeContext>();
  context->config = &config_;
  context->source = source_;
  context->board = &board_;
  context->catch_up_board = &catch_up_board_;
  context->bell = &bell_;
  context->outlet = outlet_.get();
  context->tenure = tenure_.get();
  context->catch_up_path = data_->catch_up_path(config_.name);
  context->sink_state_path = data_->sink_state_path(config_.name);
  context->warnings =
      Warnings([this](const std::string& message) { board_.log(LogLevel::kWarning, in_source_terms(message)); });
  if (tenure_) {
    tenure_->watch(this, [own = context.get()] {
      own->stop.raise();
      own->abort.raise();
      own->bell->ring();
    });
  }
  thread_ = std::async(std::launch::async, [this, own = context.get()] { PipeRun(*own, keeper_).run(); });
  context_ = std::move(context);
}

void Pipe::ask_to_halt() {
  if (!context_) return;
  context_->stop.raise();
  bell_.ring();
}

void Pipe::await_halt(Clock::time_point deadline) const {
  if (context_) thread_.wait_until(deadline);
}

void Pipe::halt(Clock::time_point deadline) {
  if (!context_) return;
  ask_to_halt();
  if (thread_.wait_until(deadline) != std::future_status::ready) {
    board_.log(LogLevel::kWarning,
               "the sink has not answered; what it has not confirmed is delivered at the next start");
    context_->abort.raise();
    thread_.wait();
  }
  if (tenure_) tenure_->watch(this, {});
  context_.reset();
}

PipeStatus Pipe::status() const {
  const Health health = board_.health();
  PipeStatus status;
  keeper_.report(status);
  status.health = health;
  const Health catch_up = catch_up_board_.health();
  status.health.errors += catch_up.errors;
  if ((health.state == RunState::kRunning || health.state == RunState::kStarting) && !catch_up.problem.empty()) {
    status.health.state = RunState::kRetrying;
    status.health.state_seconds = catch_up.state_seconds;
    status.health.problem = catch_up.problem;
  }
  if (!catch_up.last_error.empty() &&
      (health.last_error.empty() || catch_up.last_error_seconds < health.last_error_seconds)) {
    status.health.last_error = catch_up.last_error;
    status.health.last_error_seconds = catch_up.last_error_seconds;
  }
  return status;
}

}  // namespace rowtap

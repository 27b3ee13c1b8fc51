#include "pipe/delivery.h"

#include <algorithm>

#include "base/fail.h"

namespace rowtap {
namespace {

using namespace std::chrono_literals;

// How long changes wait for more while the reader passes over others.
constexpr auto kLongestOpenBatch = 50ms;
// How often the checkpoint moves past changes that the pipe doesn't want.
constexpr auto kQuietInterval = 1s;

}  // namespace

Delivery::Delivery(PipeContext& context, PipeReader& reader, std::unique_ptr<Sink> sink, Suspicion suspicion,
                   Hooks hooks)
    : context_(&context), reader_(&reader), sink_(std::move(sink)), suspicion_(suspicion), hooks_(std::move(hooks)) {}

void Delivery::begin(bool clears) {
  if (clears) clear_sink();
  send();
  flush();
  sent_at_ = {};
}

void Delivery::clear_sink() {
  std::string problem;
  try {
    return sink_->clear();
  } catch (const Refusal& refusal) {
    problem = refusal.reason;
  } catch (const Error& error) {
    if (is_passing(error.kind())) throw;
    problem = error.what();
  }
  throw PipeStop{
      {fmt::format("the sink can't be cleared: {}. Or give the snapshot up with rowtap pipe snapshot {} --cancel",
                   problem, context_->config->name),
       PipeFault::Cause::kSnapshot}};
}

void Delivery::run() {
  while (!context_->stop.raised() || !may_cut()) {
    context_->abort.throw_if_raised();
    const Change* change = peek();
    if (change == nullptr) {
      rest();
    } else if (!reader_->skips().empty() && reader_->skips().use(name_of(*change))) {
      context_->warnings.warn("skipped " + describe_place(*change));
      reader_->advance();
    } else if (suspicion_.is_active()) {
      deliver_with_suspicion(*change);
    } else {
      deliver(*change);
    }
  }
  flush();
}

const Change* Delivery::peek() {
  try {
    return reader_->peek();
  } catch (...) {
    // The pipe is to stand right before the fault.
    flush();
    throw;
  }
}

void Delivery::rest() {
  const Clock::time_point now = Clock::now();
  const bool is_at_head = reader_->is_at_head();
  const bool is_due = open_.changes > 0 ? is_at_head || now - sent_at_ >= kLongestOpenBatch
                                        : has_moved() && now - sent_at_ >= kQuietInterval;
  if (is_due || was_copying_ != reader_->is_copying()) send();
  if (!is_at_head) {
    // Nothing else would confirm them while only unwanted changes come.
    while (!in_flight_.empty() && open_.changes == 0 && now - sent_at_ >= kLongestOpenBatch) confirm_oldest();
    return;
  }
  while (!in_flight_.empty()) confirm_oldest();
  if (now - std::max(sent_at_, tended_at_) >= kQuietInterval) {
    tended_at_ = now;
    sink_->tend();
    hooks_.on_idle();
  }
  const Clock::time_point next_duty = (has_moved() ? sent_at_ : std::max(sent_at_, tended_at_)) + kQuietInterval;
  context_->bell->wait(
      std::min(reader_->patience(), std::chrono::ceil<std::chrono::milliseconds>(next_duty - Clock::now())));
}

void Delivery::deliver(const Change& change) {
  const std::optional<Sink::Room> room = add(change, reshape(change));
  if (!room || *room == Sink::Room::kPlenty || !may_cut()) return;
  if (*room == Sink::Room::kNone || !reader_->is_in_transaction()) send();
}

void Delivery::deliver_with_suspicion(const Change& change) {
  const bool is_row_of_chunk = change.operation == Operation::kRead;
  if (!is_row_of_chunk && suspicion_.innocent + suspicion_.suspects == 0) return deliver(change);
  if (is_row_of_chunk || (suspicion_.innocent == 0 && suspicion_.suspects == 1)) {
    flush();
    if (!suspicion_.is_active()) return;
    // Or the suspicion could end inside the chunk, whose next refusal would bring back its first rows.
    if (is_row_of_chunk) suspicion_ = {.chunks = std::max<std::size_t>(suspicion_.chunks, 1)};
    deliver_alone(change);
    if (!is_row_of_chunk) suspicion_.suspects = 0;
    if (is_row_of_chunk && !reader_->is_in_chunk()) --suspicion_.chunks;
    return;
  }
  const std::size_t most = suspicion_.innocent > 0 ? suspicion_.innocent : suspicion_.suspects / 2;
  const std::optional<Sink::Room> room = add(change, reshape(change));
  if (room && (*room == Sink::Room::kNone || open_.changes >= most)) flush();
}

void Delivery::deliver_alone(const Change& change) {
  const Change& shown = reshape(change);
  const RefusedChange refused(change, shown);
  if (!add(change, shown)) return;
  try {
    flush();
  } catch (const Replay& replay) {
    // The reader stands behind the change, so only the sink is renewed.
    std::vector<ChangeName> skips = std::move(in_flight_.front().skips);
    in_flight_.clear();
    if (stops_for(replay.refusal)) refuse(refused, replay.refusal);
    sink_.reset();
    const std::optional<std::string> stored = hooks_.reopen(sink_);
    if (sink_->keeps_checkpoint() && stored != confirmed_checkpoint_) throw Replay{suspicion_};
    open_.skips = std::move(skips);
    refuse(refused, replay.refusal);
    send();
    flush();
  }
}

const Change& Delivery::reshape(const Change& change) {
  try {
    return reader_->reshape(change);
  } catch (const Error& error) {
    flush();
    stop_at(name_of(change), fmt::format("{}: {}", describe_place(change), error.what()));
  }
}

// Advances the reader. Nothing if the change became a dead letter.
std::optional<Sink::Room> Delivery::add(const Change& change, const Change& shown) {
  Refusal refused;
  try {
    const Sink::Room room = sink_->add(shown);
    ++open_.changes;
    open_.tally.count(change);
    reader_->advance();
    if (change.operation == Operation::kRead && (open_.chunks == 0 || !reader_->is_in_chunk())) ++open_.chunks;
    return room;
  } catch (const Refusal& refusal) {
    refused = refusal;
  } catch (const Error& error) {
    if (is_passing(error.kind())) throw;
    // The sink is of no more use, so what it holds takes another to be delivered.
    Suspicion before{open_.changes, 1, open_.chunks};
    for (const Batch& batch : in_flight_) {
      before.innocent += batch.changes;
      before.chunks += batch.chunks;
    }
    if (before.innocent > 0) throw Replay{before};
    stop_at(name_of(change), fmt::format("{}: {}", describe_place(change), error.what()));
  }
  // So that no replay brings the letter again.
  flush();
  refuse(RefusedChange(change, shown), refused);
  reader_->advance();
  flush();
  return std::nullopt;
}

void Delivery::refuse(const RefusedChange& change, const Refusal& refusal) {
  const std::string& reason = refusal.reason;
  const PipeConfig& pipe = *context_->config;
  const std::string problem = fmt::format("{} refuses {}: {}", pipe.sink->target(), change.description, reason);
  if (stops_for(refusal)) stop_at(change.name, problem);
  change.write_letter(pipe, reason);
  ++open_.dead_letters;
  if (context_->warnings.is_new("dead letter")) {
    context_->warnings.warn(fmt::format("{}; it went to {}, as will others", problem, pipe.dead_letter));
  }
}

void Delivery::stop_at(ChangeName name, const std::string& problem) const {
  throw stop_before(std::move(name), problem, context_->config->name);
}

void Delivery::send() {
  while (in_flight_.size() >= sink_->most_in_flight()) confirm_oldest();
  Batch& batch = in_flight_.emplace_back(std::exchange(open_, {}));
  batch.checkpoint = reader_->checkpoint();
  batch.checkpoint_text = to_json(batch.checkpoint);
  batch.spot = reader_->feed().spot();
  // A chunk that is cut may come again, and its skips are needed then.
  if (!reader_->is_in_chunk()) {
    for (ChangeName& name : reader_->skips().take_used()) batch.skips.push_back(std::move(name));
  }
  batch.notes = reader_->take_notes();
  sent_moves_ = reader_->moves();
  was_copying_ = reader_->is_copying();
  sent_at_ = Clock::now();
  context_->require_tenure();
  sink_->send(batch.checkpoint_text);
}

void Delivery::confirm_oldest() {
  Batch& batch = in_flight_.front();
  // Such a sink may write only now, and nothing shuts it out.
  if (!sink_->keeps_checkpoint()) context_->require_tenure();
  try {
    sink_->confirm();
  } catch (const Refusal& refusal) {
    if (batch.changes == 0) fail(ErrorKind::kSink, "{}", refusal.reason);
    const bool is_named = refusal.index && *refusal.index < batch.changes;
    throw Replay{{is_named ? *refusal.index : 0, is_named ? 1 : batch.changes, batch.chunks}, refusal};
  }
  const std::size_t innocent = std::min(suspicion_.innocent, batch.changes);
  suspicion_.innocent -= innocent;
  suspicion_.suspects -= std::min(suspicion_.suspects, batch.changes - innocent);
  confirmed_checkpoint_ = std::move(batch.checkpoint_text);
  hooks_.on_confirmed(batch);
  if (batch.spot) reader_->feed().release(*batch.spot);
  in_flight_.pop_front();
}

void Delivery::flush() {
  if (has_moved()) send();
  while (!in_flight_.empty()) confirm_oldest();
}

}  // namespace rowtap

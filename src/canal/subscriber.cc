#include "canal/subscriber.h"

#include <fmt/format.h>

#include <algorithm>

#include "canal/batcher.h"

namespace rowtap::canal {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kMostMail = 1024;
constexpr std::uint64_t kDefaultFetchSize = 1000;
// How long it reads before it looks for requests, and at most beyond a get's time.
constexpr auto kTurn = 200ms;
// How often the checkpoint moves past changes that the client doesn't want.
constexpr auto kQuietInterval = 1s;
// A snapshot holds a connection to the server, which an absent client is not to keep open.
constexpr auto kLongestSnapshotRest = 30s;
// Beyond this many batches the client is taken not to acknowledge, and a catch-up log no longer waits for it.
constexpr std::int64_t kMostAwaitedBatches = 16;

Clock::time_point deadline_of(const Request& get) {
  return get.packet.wait ? get.received_at + *get.packet.wait : Clock::time_point::max();
}

void turn_away(Request& request) {
  request.answer(request.packet.type == PacketType::kGet
                     ? batch_frame(kNoBatch)
                     : error_frame(kRefused, "the destination is busy or has been removed; try again"));
}

}  // namespace

// The work of one run of the pipe's thread.
class Subscriber::Shift {
 public:
  // Without `options` it reads nothing.
  Shift(Subscriber& subscriber, PipeContext& context, PipeKeeper& keeper, const ReaderOptions* options)
      : self_(&subscriber), context_(&context), keeper_(&keeper), options_(options) {}

  void run() {
    follow_rewind();
    try {
      for (read_mail(); !context_->stop.raised(); read_mail()) work();
    } catch (const Stopped&) {
      read_mail();
      throw;
    } catch (...) {
      stand_before_fault();
      throw;
    }
  }

 private:
  void follow_rewind() {
    const PipeRecord& record = keeper_->record();
    if (!record.overrides_sink && !record.start) return;
    self_->was_rewound_ = self_->was_rewound_ || !self_->ledger_.empty();
    self_->ledger_.clear();
    if (options_ != nullptr) keeper_->change([](PipeRecord& changed) { changed.overrides_sink = false; });
  }

  void read_mail() {
    for (const std::shared_ptr<Request>& request : self_->take_mail()) {
      if (request->packet.type == PacketType::kGet && !self_->has_unsubscribed_) {
        self_->gets_.push_back(request);
        asked_at_ = Clock::now();
        continue;
      }
      try {
        request->answer(carry_out(request->packet));
      } catch (const Error& error) {
        request->answer(error_frame(kRefused, error.what()));
      }
    }
    for (std::shared_ptr<Request>& get : std::exchange(self_->gets_, {})) {
      // The first is the batcher's to answer.
      const bool is_served = options_ != nullptr && self_->gets_.empty();
      if (!get->is_abandoned && (is_served || Clock::now() < deadline_of(*get))) {
        self_->gets_.push_back(std::move(get));
        continue;
      }
      if (is_served) drop_gathered();
      get->answer(batch_frame(kNoBatch));
    }
  }

  Frame carry_out(const Packet& packet) {
    if (packet.type == PacketType::kSubscribe) return subscribe(packet.filter);
    if (packet.type == PacketType::kUnsubscribe) {
      roll_back();
      keeper_->change([](PipeRecord& record) { record.subscription.reset(); });
      batcher_.reset();
      self_->has_unsubscribed_ = true;
      return success_frame();
    }
    if (self_->has_unsubscribed_) {
      return packet.type == PacketType::kRollback ? Frame()
                                                  : error_frame(kRefused, "the client should subscribe first");
    }
    Ledger& ledger = self_->ledger_;
    const bool is_ack = packet.type == PacketType::kAck;
    if (ledger.was_cleared(packet.batch_id) && (!is_ack || self_->was_rewound_)) return {};
    if ((is_ack || packet.batch_id != 0) && (ledger.empty() || packet.batch_id != ledger.oldest_id())) {
      return error_frame(
          kRefused, fmt::format("batch {} is not the oldest one outstanding, {}", packet.batch_id,
                                ledger.empty() ? "as there is none" : fmt::format("which is {}", ledger.oldest_id())));
    }
    if (!is_ack) {
      roll_back();
    } else if (const std::optional<Batch> batch = ledger.remove_oldest()) {
      confirm(*batch);
    }
    return {};
  }

  Frame subscribe(const std::string& filter) {
    if (!filter.empty() && filter != keeper_->record().subscription) {
      keeper_->change([&](PipeRecord& record) { record.subscription = filter; });
      batcher_.reset();
    }
    self_->has_unsubscribed_ = false;
    return success_frame();
  }

  // A get that still waits is from a connection that the client has given up, and must not take the next batch.
  void roll_back() {
    drop_gathered();
    for (const std::shared_ptr<Request>& get : std::exchange(self_->gets_, {})) get->answer(batch_frame(kNoBatch));
    if (self_->ledger_.empty()) return;
    self_->ledger_.clear();
    self_->was_rewound_ = false;
    batcher_.reset();
  }

  void drop_gathered() {
    if (batcher_ && !batcher_->empty()) batcher_.reset();
  }

  void confirm(const Batch& batch) {
    keeper_->confirm(batch, false);
    confirmed_at_ = Clock::now();
    if (batcher_ && batch.spot) batcher_->reader().feed().release(*batch.spot);
  }

  void work() {
    const std::chrono::milliseconds patience = options_ == nullptr    ? kQuietInterval
                                               : self_->gets_.empty() ? pass_unwanted()
                                                                      : fill_get();
    if (options_ != nullptr && context_->board->state() != RunState::kRunning) context_->board->set(RunState::kRunning);
    Clock::time_point wake = Clock::now() + patience;
    for (const std::shared_ptr<Request>& get : self_->gets_) wake = std::min(wake, deadline_of(*get));
    const auto pause = std::chrono::ceil<std::chrono::milliseconds>(wake - Clock::now());
    if (pause > 0ms) context_->bell->wait(pause);
  }

  Batcher& batcher() {
    if (batcher_) return *batcher_;
    const PipeRecord& record = keeper_->record();
    const Ledger& ledger = self_->ledger_;
    return batcher_.emplace(*context_,
                            (*options_)(ledger.empty() ? record.checkpoint.value_or(Checkpoint()) : ledger.newest()),
                            NameFilter(record.subscription.value_or("")));
  }

  // These two give how long to wait.
  std::chrono::milliseconds pass_unwanted() {
    const PipeRecord& record = keeper_->record();
    if (record.has_waiting_order() || (record.checkpoint && !record.checkpoint->snapshot.empty())) {
      note_progress();
      if (Clock::now() - asked_at_ >= kLongestSnapshotRest) batcher_.reset();
      return kQuietInterval;
    }
    if (!self_->ledger_.empty()) return kQuietInterval;
    const Batcher::Outcome outcome = batcher().gather(0, Clock::now() + kTurn);
    note_progress();
    if (outcome == Batcher::Outcome::kOutOfTime) return 0ms;
    return outcome == Batcher::Outcome::kAtHead ? batcher().reader().patience() : kQuietInterval;
  }

  std::chrono::milliseconds fill_get() {
    using enum Batcher::Outcome;
    const Request& get = *self_->gets_.front();
    const std::uint64_t size =
        get.packet.fetch_size > 0 ? static_cast<std::uint64_t>(get.packet.fetch_size) : kDefaultFetchSize;
    if (size < std::exchange(gathered_size_, size)) drop_gathered();
    const Batcher::Outcome outcome = batcher().gather(size, Clock::now() + kTurn);
    note_progress();
    if (outcome == kUndecided && batcher().empty()) {
      answer_get(error_frame(kRefused, batcher().problem()));
    } else if (outcome == kFull || outcome == kUndecided || Clock::now() >= deadline_of(get)) {
      answer_get(take_batch());
      if (outcome == kFull && self_->gets_.empty()) gather_ahead();
    } else if (outcome == kAtHead) {
      return batcher().reader().patience();
    }
    return 0ms;
  }

  // Behind a backlog, the next batch is made while the client works on this one.
  void gather_ahead() {
    try {
      batcher().gather(gathered_size_, Clock::now() + kTurn);
    } catch (const PipeStop&) {
      // The next get meets it again, and is first given what lies before it.
      batcher_.reset();
    } catch (const Error&) {
      batcher_.reset();
    }
  }

  Frame take_batch() {
    if (!batcher_ || batcher_->empty()) return batch_frame(kNoBatch);
    Buffer entries;
    Batch batch = batcher_->take(entries);
    if (batch.spot && self_->ledger_.size() >= kMostAwaitedBatches) batcher_->reader().feed().release(*batch.spot);
    return batch_frame(self_->ledger_.add(std::move(batch)), std::move(entries));
  }

  void answer_get(Frame frame) {
    self_->gets_.front()->answer(std::move(frame));
    self_->gets_.pop_front();
  }

  void note_progress() {
    if (!batcher_ || !batcher_->empty() || !batcher_->has_moved() || !self_->ledger_.empty()) return;
    if (Clock::now() - confirmed_at_ < kQuietInterval) return;
    Buffer none;
    confirm(batcher_->take(none));
  }

  // The client still gets what lies before it.
  void stand_before_fault() {
    confirmed_at_ = {};
    note_progress();
    if (self_->gets_.empty()) return;
    if ((batcher_ && !batcher_->empty()) || Clock::now() >= deadline_of(*self_->gets_.front()))
      answer_get(take_batch());
  }

  Subscriber* self_;
  PipeContext* context_;
  PipeKeeper* keeper_;
  const ReaderOptions* options_;
  // It stands behind the newest batch that is outstanding, or else behind the checkpoint.
  std::optional<Batcher> batcher_;
  // What the last get asked for.
  std::uint64_t gathered_size_ = 0;
  Clock::time_point confirmed_at_;
  Clock::time_point asked_at_;
};

void Subscriber::post(std::shared_ptr<Request> request) {
  const std::scoped_lock lock(mutex_);
  if (bell_ == nullptr || mail_.size() >= kMostMail) return turn_away(*request);
  mail_.push_back(std::move(request));
  bell_->ring();
}

Subscriber::Requests Subscriber::take_mail() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(mail_, {});
}

void Subscriber::serve(PipeContext& context, PipeKeeper& keeper, const ReaderOptions& options) {
  Shift(*this, context, keeper, &options).run();
}

void Subscriber::stand_by(PipeContext& context, PipeKeeper& keeper) { Shift(*this, context, keeper, nullptr).run(); }

void Subscriber::close() {
  const std::scoped_lock lock(mutex_);
  bell_ = nullptr;
  for (Requests* requests : {&gets_, &mail_}) {
    for (const std::shared_ptr<Request>& request : std::exchange(*requests, {})) turn_away(*request);
  }
}

}  // namespace rowtap::canal

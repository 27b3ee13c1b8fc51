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
// An absent client is not to keep a batch in memory, nor a snapshot's connection open.
constexpr auto kLongestRest = 30s;

Clock::time_point deadline_of(const Request& get) {
  return get.packet.wait ? get.received_at + *get.packet.wait : Clock::time_point::max();
}

void turn_away(Request& request) {
  if (request.is_taken.exchange(true)) return;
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
  Shift(const Shift&) = delete;
  Shift& operator=(const Shift&) = delete;
  ~Shift() { self_->put_back(std::move(gets_)); }

  void run() {
    follow_rewind();
    if (options_ != nullptr) keep_origin();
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

  void keep_origin() {
    const PipeRecord& record = keeper_->record();
    if (record.origin || !record.skips.empty() || !record.checkpoint || !record.checkpoint->begun.empty()) return;
    keeper_->note([](PipeRecord& changed) { changed.origin = Checkpoint{changed.checkpoint->place}; });
  }

  void read_mail() {
    for (const std::shared_ptr<Request>& request : self_->take_mail()) {
      const bool is_answered = request->is_taken.exchange(true);
      if (is_answered && !is_unanswered(request->packet.type)) continue;
      if (request->packet.type == PacketType::kGet && !self_->has_unsubscribed_) {
        gets_.push_back(request);
        asked_at_ = Clock::now();
        continue;
      }
      Frame answer;
      try {
        answer = carry_out(request->packet);
      } catch (const Error& error) {
        answer = error_frame(kRefused, error.what());
      }
      if (!is_answered) request->answer(std::move(answer));
    }
    for (std::shared_ptr<Request>& get : std::exchange(gets_, {})) {
      // The first is the batcher's to answer.
      const bool is_served = options_ != nullptr && gets_.empty();
      if (!get->is_abandoned && (is_served || Clock::now() < deadline_of(*get))) {
        gets_.push_back(std::move(get));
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
    // Canal's cluster client repeats at the new leader what the old one has not taken, and gets that batch again.
    if (context_->tenure != nullptr && packet.batch_id != 0 && !ledger.has_given(packet.batch_id)) return {};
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
    for (const std::shared_ptr<Request>& get : std::exchange(gets_, {})) get->answer(batch_frame(kNoBatch));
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
    keep_origin();
    confirmed_at_ = Clock::now();
    if (batcher_ && batch.spot) batcher_->reader().feed().release(*batch.spot);
  }

  void work() {
    const std::chrono::milliseconds patience = options_ == nullptr ? kQuietInterval
                                               : gets_.empty()     ? pass_unwanted()
                                                                   : fill_get();
    if (options_ != nullptr && context_->board->state() != RunState::kRunning) context_->board->set(RunState::kRunning);
    Clock::time_point wake = Clock::now() + patience;
    for (const std::shared_ptr<Request>& get : gets_) wake = std::min(wake, deadline_of(*get));
    const auto pause = std::chrono::ceil<std::chrono::milliseconds>(wake - Clock::now());
    if (pause > 0ms) context_->bell->wait(pause);
  }

  Batcher& batcher() {
    if (batcher_) return *batcher_;
    is_ahead_ = false;
    const PipeRecord& record = keeper_->record();
    const Ledger& ledger = self_->ledger_;
    return batcher_.emplace(*context_,
                            (*options_)(ledger.empty() ? record.checkpoint.value_or(Checkpoint()) : ledger.newest()),
                            NameFilter(record.subscription.value_or("")));
  }

  // These two give how long to wait.
  std::chrono::milliseconds pass_unwanted() {
    const PipeRecord& record = keeper_->record();
    if ((batcher_ && is_ahead_) || record.has_waiting_order() ||
        (record.checkpoint && !record.checkpoint->snapshot.empty())) {
      note_progress();
      if (Clock::now() - asked_at_ >= kLongestRest) batcher_.reset();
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
    const Request& get = *gets_.front();
    const std::uint64_t size =
        get.packet.fetch_size > 0 ? static_cast<std::uint64_t>(get.packet.fetch_size) : kDefaultFetchSize;
    if (size < std::exchange(gathered_size_, size)) drop_gathered();
    is_ahead_ = false;
    const Batcher::Outcome outcome = batcher().gather(size, Clock::now() + kTurn);
    note_progress();
    // Nothing more comes until what is in hand has gone out, and a catch-up log no longer waits for its ack.
    Feed& feed = batcher().reader().feed();
    const bool is_stuck = outcome == kAtHead && feed.is_log_full();
    if (const std::optional<Feed::Spot> spot = feed.spot(); is_stuck && spot && spot->own_log != 0) feed.release(*spot);
    if (outcome == kUndecided && batcher().empty()) {
      answer_get(error_frame(kRefused, batcher().problem()));
    } else if (outcome == kFull || outcome == kUndecided || (is_stuck && !batcher().empty()) ||
               Clock::now() >= deadline_of(get)) {
      answer_get(take_batch());
      if (outcome == kFull && gets_.empty()) gather_ahead();
    } else if (outcome == kAtHead) {
      return batcher().reader().patience();
    }
    return 0ms;
  }

  // Behind a backlog, the next batch is made while the client works on this one.
  void gather_ahead() {
    is_ahead_ = true;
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
    // An ack that could not be stored has ended the tenure.
    context_->require_tenure();
    return batch_frame(self_->ledger_.add(std::move(batch)), std::move(entries));
  }

  void answer_get(Frame frame) {
    gets_.front()->answer(std::move(frame));
    gets_.pop_front();
  }

  void note_progress() {
    if (!batcher_ || is_ahead_ || !batcher_->empty() || !batcher_->has_moved() || !self_->ledger_.empty()) return;
    if (Clock::now() - confirmed_at_ < kQuietInterval) return;
    Buffer none;
    confirm(batcher_->take(none));
  }

  // The client still gets what lies before it.
  void stand_before_fault() {
    confirmed_at_ = {};
    note_progress();
    if (gets_.empty()) return;
    if ((batcher_ && !batcher_->empty()) || Clock::now() >= deadline_of(*gets_.front())) answer_get(take_batch());
  }

  Subscriber* self_;
  PipeContext* context_;
  PipeKeeper* keeper_;
  const ReaderOptions* options_;
  Requests gets_;
  // It stands behind the newest batch that is outstanding, or else behind the checkpoint.
  std::optional<Batcher> batcher_;
  // What the last get asked for.
  std::uint64_t gathered_size_ = 0;
  // It has applied the subscription for a get that may never come.
  bool is_ahead_ = false;
  Clock::time_point confirmed_at_;
  Clock::time_point asked_at_;
};

void Subscriber::post(std::shared_ptr<Request> request) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(mail_, [](const auto& old) { return old->is_taken && !is_unanswered(old->packet.type); });
  if (bell_ == nullptr || mail_.size() >= kMostMail) return turn_away(*request);
  mail_.push_back(std::move(request));
  bell_->ring();
}

void Subscriber::put_back(Requests gets) {
  for (const std::shared_ptr<Request>& get : gets) get->is_taken = false;
  const std::scoped_lock lock(mutex_);
  mail_.insert(mail_.begin(), gets.begin(), gets.end());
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
  for (const std::shared_ptr<Request>& request : std::exchange(mail_, {})) turn_away(*request);
}

}  // namespace rowtap::canal

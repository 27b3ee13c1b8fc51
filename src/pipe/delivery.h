#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pipe/pipe_reader.h"
#include "pipe/refused_change.h"
#include "pipe/sink.h"
#include "pipe/tally.h"

namespace rowtap {

struct Batch {
  // Behind it.
  Checkpoint checkpoint;
  std::string checkpoint_text;
  std::optional<Feed::Spot> spot;

  std::size_t changes = 0;
  // How many of a snapshot's chunks have rows in it.
  std::size_t chunks = 0;
  Tally tally;
  std::uint64_t dead_letters = 0;
  std::vector<ChangeName> skips;
  std::vector<std::string> notes;
};

// Narrows down which change a sink has refused, by smaller batches from the last checkpoint on.
struct Suspicion {
  [[nodiscard]] bool is_active() const noexcept { return innocent + suspects + chunks > 0; }

  std::size_t innocent = 0;
  // Those behind the innocent.
  std::size_t suspects = 0;
  // A chunk is not the same when it is read again, so this many go row by row.
  std::size_t chunks = 0;
};

// Thrown to have the sink opened and the reader made anew, at once.
struct Replay {
  Suspicion suspicion;
  Refusal refusal;
};

// Takes a reader's changes to a sink, in batches.
class Delivery {
 public:
  struct Hooks {
    std::function<void(const Batch&)> on_confirmed;
    // About once a second while there is nothing to do.
    std::function<void()> on_idle;
    // Opens another sink, and gives what its open() did.
    std::function<std::optional<std::string>(std::unique_ptr<Sink>&)> reopen;
  };

  // `sink` is open. The references must outlive the delivery.
  Delivery(PipeContext& context, PipeReader& reader, std::unique_ptr<Sink> sink, Suspicion suspicion, Hooks hooks);

  // Stores the reader's first checkpoint, with `clears` after clearing the sink.
  void begin(bool clears);
  // Until the pipe is told to stop. Throws Replay, PipeStop, Error and Stopped.
  void run();

 private:
  using Clock = std::chrono::steady_clock;

  void clear_sink();
  const Change* peek();
  void rest();
  void deliver(const Change& change);
  void deliver_with_suspicion(const Change& change);
  void deliver_alone(const Change& change);
  const Change& reshape(const Change& change);
  std::optional<Sink::Room> add(const Change& change, const Change& shown);
  void refuse(const RefusedChange& change, const Refusal& refusal);
  [[nodiscard]] bool stops_for(const Refusal& refusal) const {
    return refusal.always_stops || context_->config->dead_letter.empty();
  }
  [[noreturn]] void stop_at(ChangeName name, const std::string& problem) const;
  [[nodiscard]] bool has_moved() const noexcept { return reader_->moves() != sent_moves_; }
  [[nodiscard]] bool may_cut() const { return !reader_->is_in_chunk() || !sink_->keeps_checkpoint(); }
  void send();
  void confirm_oldest();
  void flush();

  PipeContext* context_;
  PipeReader* reader_;
  std::unique_ptr<Sink> sink_;
  Suspicion suspicion_;
  Hooks hooks_;

  Batch open_;
  std::deque<Batch> in_flight_;
  std::string confirmed_checkpoint_;
  std::uint64_t sent_moves_ = 0;
  bool was_copying_ = false;
  Clock::time_point sent_at_;
  Clock::time_point tended_at_;
};

}  // namespace rowtap

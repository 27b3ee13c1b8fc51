#pragma once

#include <chrono>
#include <deque>
#include <optional>

#include "capture/transaction_decoder.h"
#include "snapshot/merger.h"
#include "snapshot/reading_link.h"
#include "source/capture.h"
#include "verify/modeller.h"
#include "verify/verify.h"

namespace rowtap::verify {

// Fills the model from one server's tables, and then keeps it equal to them by that server's log. Whatever moves it may
// throw StartAgain.
class Follower {
 public:
  // It starts at the head of the log. What it refers to must outlive it.
  Follower(const Job& job, const ServerIdentity& server, SinkVerifier& sink, Model& model,
           SinkVerifier::Notify on_skip);

  void read_tables();
  [[nodiscard]] bool compares_any() const noexcept { return modeller_.compares_any(); }

  // Takes what arrives within `wait`, and a little of a backlog.
  void follow(std::chrono::milliseconds wait);
  // Takes all that the server has logged by now, which is all that any pipe can have written.
  void follow_to_head();
  // Takes all before a place on its server.
  void follow_to(const Place& place);

  // The last transaction that has changed the model.
  Tick tick();
  // The last of the ticks given so far that lie before a place; nothing if that is earlier than the place before.
  std::optional<Tick> advance_to(const Place& place);
  // What a pipe must reach to have passed tick().
  [[nodiscard]] const Place& place_of_tick() const noexcept { return latest_.place; }

 private:
  struct Milestone {
    Tick tick = 0;
    Place place;
  };

  // False if nothing came.
  bool take_transaction(std::chrono::milliseconds wait);
  void follow_until(const std::function<bool(const Place&)>& is_there);

  const Job* job_;
  ServerIdentity server_;
  Capture capture_;
  TransactionDecoder decoder_;
  ReadingLink link_;
  ServerAddress address_;
  Modeller modeller_;
  // Set while the tables are read.
  std::optional<SnapshotMerger> merger_;

  Milestone latest_;
  std::deque<Milestone> milestones_;
};

}  // namespace rowtap::verify

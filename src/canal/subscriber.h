#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "canal/ledger.h"
#include "canal/request.h"
#include "pipe/outlet.h"

namespace rowtap::canal {

// One client id of a destination. Requests come from any thread, and its pipe's thread answers them.
class Subscriber final : public Outlet, public Mailbox {
 public:
  explicit Subscriber(Doorbell& bell) noexcept : bell_(&bell) {}

  void post(std::shared_ptr<Request> request) override;

  void serve(PipeContext& context, PipeKeeper& keeper, const ReaderOptions& options) override;
  void stand_by(PipeContext& context, PipeKeeper& keeper) override;
  void close() override;

 private:
  class Shift;
  using Requests = std::deque<std::shared_ptr<Request>>;

  Requests take_mail();

  std::mutex mutex_;
  // Null once it is closed.
  Doorbell* bell_;
  Requests mail_;

  // The rest is for the pipe's thread, and lasts while the pipe is halted.
  Requests gets_;
  Ledger ledger_;
  // The client could not know that a command had dropped its batches.
  bool was_rewound_ = false;
  bool has_unsubscribed_ = false;
};

}  // namespace rowtap::canal

#pragma once

#include <chrono>
#include <future>
#include <memory>

#include "admin/status.h"
#include "pipe/pipe_context.h"
#include "pipe/pipe_keeper.h"

namespace rowtap {

// One consumer of a source, with a thread while it runs. status() is for any thread, except during reconfigure().
class Pipe {
 public:
  using Clock = std::chrono::steady_clock;

  // The references must outlive it. It holds the source's whole relay log until it has started. With a `tenure`, its
  // record is stored there, and it halts by itself when that ends.
  Pipe(DataDir& data, Source& source, PipeConfig config, PipeRecord record, std::shared_ptr<Tenure> tenure);
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe();

  // Does nothing unless it has been halted, or is new.
  void start();
  // Has it deliver what is in hand, and end.
  void ask_to_halt();
  // Behind that, waits until it has, or until the deadline.
  void await_halt(Clock::time_point deadline) const;
  // Both, but a sink that has not answered by the deadline is left.
  void halt(Clock::time_point deadline = default_deadline());
  static Clock::time_point default_deadline() { return Clock::now() + std::chrono::seconds(5); }

  // While it is halted. The source stays the same.
  void reconfigure(PipeConfig config);
  // Changes need it halted.
  [[nodiscard]] PipeKeeper& keeper() noexcept { return keeper_; }
  [[nodiscard]] const PipeConfig& config() const noexcept { return config_; }
  [[nodiscard]] const std::shared_ptr<Outlet>& outlet() const noexcept { return outlet_; }
  [[nodiscard]] PipeStatus status() const;

 private:
  DataDir* data_;
  Source* source_;
  std::shared_ptr<Tenure> tenure_;
  PipeConfig config_;
  HealthBoard board_;
  HealthBoard catch_up_board_;
  Doorbell bell_;
  PipeKeeper keeper_;
  std::shared_ptr<Outlet> outlet_ = config_.sink->make_outlet(bell_);

  std::unique_ptr<PipeContext> context_;
  std::future<void> thread_;
};

}  // namespace rowtap

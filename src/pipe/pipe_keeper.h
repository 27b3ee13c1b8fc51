#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "admin/status.h"
#include "pipe/delivery.h"
#include "pipe/pipe_meter.h"
#include "relay/source.h"
#include "state/data_dir.h"

namespace rowtap {

// Keeps what a pipe has reached: its record, its counts, and its claim on the source's relay log. One thread at a time
// changes it; copy(), client_id(), report() and await_start() are for any.
class PipeKeeper {
 public:
  // All must outlive it. The record is stored in `tenure`, unless that is null.
  PipeKeeper(DataDir& data, Tenure* tenure, Source& source, HealthBoard& board, Doorbell& bell, PipeRecord record);

  [[nodiscard]] const PipeRecord& record() const noexcept { return record_; }
  [[nodiscard]] PipeRecord copy() const;
  [[nodiscard]] std::optional<std::int64_t> client_id() const;
  [[nodiscard]] const std::shared_ptr<PipeMeter>& meter() const noexcept { return meter_; }

  // Takes effect once it is stored. Throws ErrorKind::kIo or kConnection.
  void change(const std::function<void(PipeRecord&)>& edit);
  // Takes effect at once, and is stored when it can be.
  void note(const std::function<void(PipeRecord&)>& edit);

  void confirm(const Batch& batch, bool sink_keeps_checkpoint);
  // Never throws.
  void save(bool survives_power_loss);
  // Looks for the checkpoint in the relay log, for a pipe that is not reading it.
  void locate();

  void report(PipeStatus& status) const;
  // Whether the record's start was settled in time.
  bool await_start(std::chrono::milliseconds timeout) const;

 private:
  using Clock = std::chrono::steady_clock;

  void hold();
  void keep_schema(const std::optional<RelayMark>& mark);

  RecordStore* store_;
  Tenure* tenure_;
  Source* source_;
  HealthBoard* board_;
  RelayLog::Hold hold_;
  std::shared_ptr<PipeMeter> meter_ = std::make_shared<PipeMeter>();

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  PipeRecord record_;
  // Of the checkpoint in the source's log.
  std::optional<RelaySpot> spot_;
  bool is_catching_up_ = false;

  bool is_saved_ = true;
  bool is_synced_ = true;
  bool has_failed_to_save_ = false;
  Clock::time_point saved_at_;
};

// What a record tells without a running pipe.
PipeStatus status_of(const PipeRecord& record);

}  // namespace rowtap

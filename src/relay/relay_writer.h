#pragma once

#include <memory>
#include <unordered_map>

#include "relay/relay.h"
#include "source/capture.h"

namespace rowtap {

// Stores what a capture has passed in a relay log. Schemas reach the disk before the transactions that depend on them
// can be read. After a failure the writer is to be destroyed, and what it had not flushed is lost.
class RelayWriter {
 public:
  // Both must outlive it. If the log has begun, `capture` stands at its end, or else `follows_break`.
  RelayWriter(Relay& relay, Capture& capture, bool follows_break);

  // The capture has taken an event outside transactions, or has reconnected, so its place may have moved.
  void note_move() noexcept { may_have_moved_ = true; }
  // Takes the transaction that the capture has just ended, and settles it.
  void add_transaction();
  // Between transactions: takes a catalog that has changed by other means.
  void add_catalog();
  [[nodiscard]] std::size_t unflushed_bytes() const noexcept { return unflushed_bytes_; }
  // Lets readers see all that was added, and closes the segment if that is due or `forced`.
  void flush(bool forced = false);

 private:
  void catch_up();
  void write_place();
  void write_plans(const RawTransaction& raw);
  void write_records(RawTransaction& raw, std::size_t& frame);
  void write_out();
  void start_segment(bool follows_break);

  Relay* relay_;
  Capture* capture_;
  RelayPlace end_;
  bool may_have_moved_ = true;
  Buffer out_;
  std::size_t unflushed_bytes_ = 0;
  Commit commit_;

  // Where the plans lie in this segment. Holding them keeps their addresses from being used again.
  struct WrittenPlan {
    std::shared_ptr<const RowPlan> plan;
    std::uint64_t offset = 0;
  };
  std::unordered_map<const RowPlan*, WrittenPlan> plans_;
  std::size_t planned_columns_ = 0;
};

}  // namespace rowtap

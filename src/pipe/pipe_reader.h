#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "capture/transaction_decoder.h"
#include "pipe/feed.h"
#include "pipe/progress_seal.h"
#include "pipe/skips.h"
#include "pipe/transform.h"
#include "snapshot/merger.h"
#include "state/checkpoint.h"

namespace rowtap {

// The changes that a pipe delivers from a checkpoint on, one at a time, with the rows of its snapshots among them.
// To roll back, make a new one from an earlier checkpoint.
class PipeReader {
 public:
  struct Options {
    Checkpoint start;
    // Those that `start` has yet to take in.
    std::vector<SnapshotOrder> orders;
    std::vector<ChangeName> skips;
    bool doubts_catalog = false;
    bool ignores_case = false;
    std::shared_ptr<SnapshotListeners> listeners;
  };

  PipeReader(PipeContext& context, Options options);

  // The next change, before reshape(); it lasts until the next peek(). Null if there is none just now. Throws PipeStop,
  // Error or Stopped, after which checkpoint() still holds.
  const Change* peek() { return pending_.empty() ? refill() : pending_.data(); }
  const Change& reshape(const Change& change) { return has_transform_ ? transform_.reshape(change) : change; }
  // Counts the change that peek() gave as delivered.
  void advance();

  // After a null: whether to wait for the bell, and how long at most.
  [[nodiscard]] bool is_at_head() const noexcept { return is_at_head_; }
  [[nodiscard]] std::chrono::milliseconds patience() const;

  [[nodiscard]] bool is_in_transaction() const noexcept { return is_in_transaction_; }
  // A checkpoint in a snapshot's chunk lies before the chunk.
  [[nodiscard]] bool is_in_chunk() const noexcept { return is_in_chunk_; }
  // Rises whenever the checkpoint or the feed's spot may have moved.
  [[nodiscard]] std::uint64_t moves() const noexcept { return moves_; }
  [[nodiscard]] const Checkpoint& checkpoint();

  [[nodiscard]] Feed& feed() noexcept { return feed_; }
  [[nodiscard]] Skips& skips() noexcept { return skips_; }
  // What the operator should know of the transactions that were passed since the last call.
  std::vector<std::string> take_notes() noexcept { return std::exchange(notes_, {}); }
  [[nodiscard]] bool is_copying() const noexcept { return !checkpoint_.snapshot.empty(); }

 private:
  using Clock = std::chrono::steady_clock;

  const Change* refill();
  void poll_snapshot();
  void settle_snapshot();
  void begin_transaction();
  void recall_begun();
  std::span<const Change> decode();
  bool admit(Change& change);
  void take(std::span<const Change> changes);
  void finish_piece();
  void finish_transaction();
  void take_arrival(const ObjectName& table);
  [[nodiscard]] std::string begun_key();

  PipeContext* context_;
  Checkpoint checkpoint_;
  Feed feed_;
  Skips skips_;
  bool has_transform_;
  Transform transform_;
  TransactionDecoder decoder_;
  ProgressSeal seal_;
  // The checkpoint's, unsealed.
  std::optional<std::string> progress_;
  SnapshotMerger merger_;
  std::vector<std::string> notes_;

  std::span<const Change> pending_;
  bool is_at_head_ = false;
  std::uint64_t moves_ = 0;

  bool is_in_transaction_ = false;
  std::uint64_t next_seq_ = 0;
  // The merger is shown changes as they are.
  bool is_observing_ = false;

  bool is_in_chunk_ = false;
  std::vector<Change> admitted_rows_;
  // A chunk could otherwise be older than the part of a transaction that has been delivered.
  bool awaits_begun_;
  Clock::time_point next_poll_;
};

}  // namespace rowtap

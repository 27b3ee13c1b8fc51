#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "source/capture.h"
#include "stream/checkpoint_state.h"

namespace rowtap {

// Makes the checkpoints of a capture, and has it go on from one. Around each transaction come enter_transaction() and,
// once that is settled, leave_transaction().
class CheckpointKeeper {
 public:
  using State = StreamCheckpoint::State;

  // Adapts the capture's options, so it comes before the origin. `capture` must outlive it. Throws ErrorKind::kUsage.
  CheckpointKeeper(Capture& capture, bool reads_files, const std::optional<StreamCheckpoint>& resumed);

  // That of the checkpoint.
  [[nodiscard]] const std::optional<std::string>& resumed_snapshot() const noexcept { return now_.snapshot; }

  // When the capture has opened.
  void open();
  // Before each step; it may ask the server. True when the start has just been fixed.
  bool tend();
  // False if the transaction was delivered whole before the checkpoint.
  bool enter_transaction();
  void leave_transaction();
  // At the end of the log. Throws ErrorKind::kPosition if the checkpoint's place never came.
  void finish();

  [[nodiscard]] bool has_started() const noexcept { return has_started_; }
  // A snapshot's rows must not come between the parts of a transaction.
  [[nodiscard]] bool admits_snapshot() const noexcept { return has_started_ && !awaits_begun_; }
  // Of the transaction that was entered last.
  [[nodiscard]] std::uint64_t first_seq() const noexcept { return first_seq_; }

  // What is left of the snapshot behind all that has been read.
  void note_snapshot(const std::string& progress);
  // All that has been read is done. False if the checkpoint stays as it was.
  bool move();
  // As move() or enter_transaction() left it. Nothing before the start.
  [[nodiscard]] std::optional<StreamCheckpoint> checkpoint() const;
  // Inside the transaction that was entered last.
  [[nodiscard]] StreamCheckpoint checkpoint_before(std::uint64_t seq) const;
  // What move() would make it.
  [[nodiscard]] StreamCheckpoint checkpoint_behind_all() const;

 private:
  [[nodiscard]] State state_here() const;
  [[nodiscard]] bool is_at_start() const;
  void start();
  void complete_tables();
  void note_tables();

  Capture* capture_;
  // But for a server's place, which is asked for when it is needed.
  State now_;
  std::shared_ptr<const State> done_;
  bool is_resumed_;
  bool has_started_ = false;
  bool awaits_begun_ = false;
  // Files are read up to the checkpoint's last transaction without delivering.
  bool seeks_last_ = false;

  // When to ask the server's catalog again: once the log has passed the DDL that hid tables, or after a lost
  // connection.
  std::optional<Position> tables_grow_at_;
  std::string tables_server_;
  std::chrono::steady_clock::time_point next_try_;

  std::string begun_key_;
  std::uint64_t first_seq_ = 0;
};

}  // namespace rowtap

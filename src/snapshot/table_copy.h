#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "snapshot/departed_rows.h"
#include "snapshot/held_chunk.h"
#include "snapshot/log_mark.h"
#include "snapshot/merger.h"
#include "snapshot/progress.h"
#include "snapshot/table_reader.h"
#include "snapshot/throttle.h"

namespace rowtap {

// Thrown by a read that must wait for something on the server.
struct NotYet {
  std::string reason;
  std::chrono::milliseconds least_pause{0};
};

// Throws NotYet unless shows_all_before().
void require_shown(ReadingLink& link, const Place& place);

// The step while the stream has yet to pass a mark.
inline constexpr SnapshotStep kAwaitingStream{.wait = std::chrono::milliseconds(5)};

// One table's part of a SnapshotMerger.
class TableCopy {
 public:
  // All of these must outlive the copy. It keeps `progress` up to date.
  struct Context {
    ReadingLink* link;
    Throttle* throttle;
    Warnings* warnings;
    TableProgress* progress;
  };
  TableCopy(Context context, const CopyOptions& options);

  // For a row change to this table. True if the progress has changed.
  bool follow(const Change& change);
  // The table has changed in a way that rows don't tell.
  void follow_statement(std::string_view sql);
  // Another table has taken this one's name, or its key is another.
  void start_anew();
  // Forgets what was read and not handed out. For after an exception, before the link is dropped.
  void discard();

  // Leaves the step's request and estimates to the caller. Nothing for a table that was gone before its start.
  std::optional<SnapshotStep> poll(const Place& delivered);

  // What the steps' `table` points into.
  [[nodiscard]] const std::shared_ptr<const TablePlan>& plan() const noexcept { return plan_; }

 private:
  bool follow_key(const Change& change, bool row_is_lost);
  bool restarts_for_columns(const TablePlan& plan);
  std::optional<SnapshotStep> read(const Place& delivered);
  SnapshotStep start(const Chunk& described);
  Chunk read_chunk();
  SnapshotStep release_chunk();
  SnapshotStep release_piece();
  SnapshotStep rows_step(std::span<const Change> rows);

  ReadingLink* link_;
  Throttle* throttle_;
  Warnings* warnings_;
  TableProgress* progress_;
  TableReader reader_;
  ChunkDecoder decoder_;
  std::shared_ptr<const TablePlan> plan_;
  // Of the stream's last Table that was found to have the plan's layout.
  std::uint64_t matching_serial_ = 0;
  bool has_started_ = false;
  bool is_gone_ = false;
  int column_changes_ = 0;

  // The stream must pass it before anything is handed out.
  std::optional<LogMark> mark_;
  std::optional<HeldChunk> held_;
  // Its rows were handed out, and may still be in use.
  bool is_released_ = false;
  // The owed keys that `held_` pays, unless they come to be owed again.
  std::set<std::string> held_keys_;
  bool read_keys_last_ = false;

  std::unique_ptr<WholeRead> whole_;
  DepartedRows departed_;
  Chunk piece_;
};

}  // namespace rowtap

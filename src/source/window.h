#pragma once

#include <optional>

#include "binlog/log_cursor.h"
#include "source/bound.h"

namespace rowtap {

bool commits_from(const TransactionHead& head, AtTime time) noexcept;

// Says which transactions lie between --from and --until. A stream opens at the head of a file, or behind a GTID set,
// and passes over what precedes the window. AtHead is the source's to resolve, and counts here as Unbounded.
class Window {
 public:
  Window(Bound from, Bound until);

  // Call it with each event: whether a transaction that starts there is wanted. Throws ErrorKind::kPosition where the
  // start turns out to be no boundary between transactions.
  bool admits(const LogCursor& cursor) { return is_open_ || follow_to_start(cursor); }
  // Before MySQL 5.6 a transaction's time is known only at its end.
  bool admits_commit(const LogCursor& cursor);
  [[nodiscard]] bool has_opened() const noexcept { return has_opened_; }
  // The start has been passed, though no transaction shows it.
  void open() noexcept { is_open_ = has_opened_ = true; }
  // Throws if the log has ended before the start.
  void require_opened(const LogCursor& cursor) const;

  // Whether the window closes before the transaction that starts or ends at the cursor.
  [[nodiscard]] bool closes_before(const LogCursor& cursor) const;
  // Whether it closes behind the settled transactions.
  [[nodiscard]] bool closes_after(const LogCursor& cursor) const;

  // An end besides --until.
  void close_at(std::optional<Position> head) { head_ = std::move(head); }
  [[nodiscard]] bool knows_head() const noexcept { return head_.has_value(); }
  [[nodiscard]] const Bound& from() const noexcept { return from_; }
  [[nodiscard]] const Bound& until() const noexcept { return until_; }
  // File offsets mean nothing on another server.
  [[nodiscard]] bool needs_this_server() const noexcept;

 private:
  bool follow_to_start(const LogCursor& cursor);
  bool follow_to_offset(const Position& from, const LogCursor& cursor);
  [[nodiscard]] bool is_past_end(const Position& position) const;

  Bound from_;
  Bound until_;
  std::optional<Position> head_;
  // All that follows is wanted. A GTID set never gets there, as it may have holes.
  bool is_open_ = false;
  bool has_opened_ = false;
  bool in_start_file_ = false;
};

}  // namespace rowtap

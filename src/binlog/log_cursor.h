#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "base/buffer.h"
#include "binlog/event.h"
#include "binlog/gtid.h"
#include "binlog/position.h"

namespace rowtap {

// What the first event of a transaction tells.
struct TransactionHead {
  Position start;
  std::optional<Gtid> gtid;
  std::uint32_t server_id = 0;
  std::int64_t commit_micros = 0;
  // Else the time is whole seconds.
  bool precise_time = false;
  // The second at which its first statement began; zero until that is read. Replicas log the same.
  std::uint32_t first_statement_time = 0;
  // MariaDB's XA id and two-phase ALTER are in the GTID event; see GtidEvent.
  bool uncommitted_alter = false;
  // The log begins inside this transaction.
  bool beheaded = false;
  // Events were left out since the transaction before.
  bool follows_a_skip = false;

  bool operator==(const TransactionHead&) const = default;
};

// Replicas log a transaction in their own way, but keep its times.
bool has_same_times(const TransactionHead& ours, const TransactionHead& theirs) noexcept;

// The transactions that a stream has behind it.
struct SettledHistory {
  GtidSet gtids;
  // Else `gtids` lacks those from before the stream's start.
  bool knows_earlier_gtids = false;
  // Else `last` is all zero.
  bool has_last = false;
  TransactionHead last;
  // What `last` took the place of in MariaDB's set.
  std::optional<Gtid> replaced_in_domain;

  void add(const TransactionHead& transaction);

  // Whether `gtids` alone says where the stream is.
  [[nodiscard]] bool is_located_by_gtids() const noexcept { return knows_earlier_gtids && (last.gtid || !has_last); }
  [[nodiscard]] GtidSet gtids_before_last() const;

  bool operator==(const SettledHistory&) const = default;
};

// Follows a log event by event: verifies checksums, and knows the format, the position, the GTIDs so far and where
// transactions begin and end. Files, relay logs and replica streams all pass through it.
class LogCursor {
 public:
  // `checksums` holds until the first format description.
  void enter_stream(Position position, bool checksums);
  void enter_file(std::string name);
  // For a stream that starts behind the head of a file, where the log does not tell.
  void assume_gtids(GtidSet gtids);

  // For a stream that goes on where one of another process stopped, in the file that was opened at `file_time`.
  void assume_history(SettledHistory history, std::uint32_t file_time);
  // For a dump whose format description was read by somebody else.
  void assume_format(const Format& format) noexcept;

  // Counts transactions as earlier ones that no file tells of.
  void assume_unlogged(const GtidSet& gtids) { history_.gtids.unite(gtids); }

  // Moves to the next event, whose bytes must outlive its use. Throws ErrorKind::kCorrupt, without a place.
  void advance(Bytes event);
  // The same for a payload event that comes in parts, the first with its header; the caller verifies the checksum.
  void advance_part(Bytes part, bool is_first, bool is_last);

  // Counts the transaction that just ended as done; until then it can still be abandoned. advance() implies it.
  void settle() {
    if (std::exchange(ends_transaction_, false)) history_.add(transaction_);
  }
  // Forgets an unsettled transaction and returns to its start.
  void abandon();

  [[nodiscard]] const Event& event() const noexcept { return event_; }
  [[nodiscard]] EventRole role() const noexcept { return role_; }
  [[nodiscard]] std::uint64_t event_offset() const noexcept { return event_offset_; }
  // Differs between any two events that are not the same bytes, all but certainly.
  [[nodiscard]] std::uint64_t event_digest() const noexcept;
  [[nodiscard]] bool is_first_part() const noexcept { return is_first_part_; }
  [[nodiscard]] bool starts_transaction() const noexcept { return starts_transaction_; }
  [[nodiscard]] bool ends_transaction() const noexcept { return ends_transaction_; }
  // Where a transaction began that this event shows will never end.
  [[nodiscard]] const std::optional<Position>& cut_off() const noexcept { return cut_off_; }

  [[nodiscard]] const Format& format() const noexcept { return format_; }
  [[nodiscard]] bool is_relay_log() const noexcept { return is_relay_log_; }
  // Behind the event. In a relay log it is the source's position, once the log has told the source's file.
  [[nodiscard]] const Position& position() const noexcept { return position_; }
  [[nodiscard]] bool in_transaction() const noexcept { return state_ != State::kOutside; }
  // The one that is open or just ended.
  [[nodiscard]] const TransactionHead& transaction() const noexcept { return transaction_; }
  // How many have started, this one included.
  [[nodiscard]] std::uint64_t transaction_count() const noexcept { return transaction_count_; }

  // The settled transactions and all before them.
  [[nodiscard]] const SettledHistory& history() const noexcept { return history_; }
  [[nodiscard]] const GtidSet& gtids() const noexcept { return history_.gtids; }

 private:
  enum class State : std::uint8_t {
    kOutside,
    kOpened,  // The next statement is the whole transaction, unless it is BEGIN.
    kInGroup,
    kInBareStatement,  // Early MySQL 5.1 logged rows of non-transactional tables without BEGIN and COMMIT.
  };

  void begin_event();
  void move_past_event();
  void follow_control_event();
  void follow_transaction();
  void follow_query();
  void open(State state);
  void close() noexcept;

  Format format_;
  bool has_format_ = false;
  bool is_relay_log_ = false;
  bool knows_source_file_ = false;
  Position position_;

  // Behind the last event that has a place in the file; heartbeats move position_ alone.
  std::uint64_t received_until_ = 0;
  bool has_skipped_ = false;

  Bytes raw_;
  Event event_;
  EventRole role_ = EventRole::kControl;
  std::uint64_t event_offset_ = 0;
  bool is_first_part_ = true;
  bool starts_transaction_ = false;
  bool ends_transaction_ = false;
  std::optional<Position> cut_off_;

  State state_ = State::kOutside;
  TransactionHead transaction_;
  std::uint64_t transaction_count_ = 0;
  SettledHistory history_;
  Buffer scratch_;
};

}  // namespace rowtap

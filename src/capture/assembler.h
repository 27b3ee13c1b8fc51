#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/warnings.h"
#include "binlog/control_events.h"
#include "binlog/log_cursor.h"
#include "binlog/payload_reader.h"
#include "binlog/query_event.h"
#include "capture/raw_transaction.h"
#include "capture/schema_tracker.h"

namespace rowtap {

// The log before the current transaction, where an XA COMMIT's rows are if the stream began behind its prepare.
class EarlierLog {
 public:
  virtual ~EarlierLog() = default;

  // Visits the events of one file: the current one for zero, the one before for one, and so on. False if it is gone.
  virtual bool read(std::size_t files_back, const std::function<void(const LogCursor&)>& visit) = 0;
};

// Gathers events into transactions, and lets out only what commits.
class Assembler {
 public:
  struct Options {
    bool emit_statements = false;
    bool with_sql = false;
    // Must outlive the assembler. May be null.
    EarlierLog* earlier_log = nullptr;
    // For a log that is stored for many readers: what can't be read becomes a record, and stops only those who meet
    // it. DML that is logged as a statement does too, whatever `emit_statements` says.
    bool defers_refusals = false;
  };

  // The references must outlive the assembler.
  Assembler(Options options, SchemaTracker& schemas, Warnings& warnings) noexcept
      : options_(options), schemas_(&schemas), warnings_(&warnings) {}

  // Takes the cursor's event, and returns true if it commits changes. Of a transaction that is not `wanted` when it
  // starts, only the DDL counts, and only for the catalog. Errors name the event's position.
  bool consume(const LogCursor& cursor, bool wanted);

  // Behind a gap, an XA id may have been used again.
  void forget_prepared() noexcept { prepared_.clear(); }

  // After consume() has returned true, and until it is called again.
  [[nodiscard]] RawTransaction& committed() noexcept { return current_; }
  [[nodiscard]] const Transaction& transaction() const noexcept { return transaction_; }

 private:
  enum class Outcome : std::uint8_t { kCommit, kXaPrepare, kXaCommit };

  static Record record_at(const LogCursor& cursor, Record::Kind kind) noexcept;

  void begin(const LogCursor& cursor, bool wanted);
  void refuse_transaction(const Error& error, const LogCursor& cursor);
  void take_payload(const LogCursor& cursor);
  void take(const Event& event, EventRole role, const LogCursor& cursor);
  void take_gtid(const GtidEvent& event);
  void add_origin(std::uint64_t table_id, std::string_view default_database);
  void take_table_map(const Event& event, const Format& format);
  void take_rows(const Event& event, const LogCursor& cursor);
  void take_rows_query(const Event& event, const LogCursor& cursor);
  void take_query(const Event& event, const LogCursor& cursor);
  void take_statement(const Event& event, const QueryEvent& query, const LogCursor& cursor);
  void take_ddl(const Statement& statement, bool failed, const StatementContext& context, const LogCursor& cursor);
  void warn_of_temporary_table(const Statement& truncate, const LogCursor& cursor) const;
  void take_dml(const std::string& sql, const std::optional<ObjectName>& target, const StatementContext& context,
                const LogCursor& cursor);
  void add_statement(Operation operation, const Subject& subject, std::string_view sql, const LogCursor& cursor);
  void roll_back_to(std::uint64_t size, const LogCursor& cursor);
  void start_xa(std::string id);
  bool finish(const LogCursor& cursor);
  RawTransaction take_prepared();

  Options options_;
  SchemaTracker* schemas_;
  Warnings* warnings_;
  PayloadReader payload_;
  Buffer scratch_;

  RawTransaction current_;
  Transaction transaction_;
  Framing framing_;
  // Of the event that is being read.
  std::uint32_t event_seconds_ = 0;
  std::string default_database_;
  bool wanted_ = false;
  bool is_refused_ = false;
  Outcome outcome_ = Outcome::kCommit;
  // The tables of the statement that is being read.
  std::vector<std::pair<TableId, const RowPlan*>> mapped_;
  bool has_rows_query_ = false;
  // The records of the DDL that opens the transaction, which no rollback undoes.
  std::uint64_t ddl_bytes_ = 0;
  // Of the event that opened the transaction, which tells the character set of its statements.
  std::string begin_status_;
  std::unordered_map<std::string, std::uint64_t> savepoints_;

  std::string xa_id_;
  std::map<std::string, RawTransaction> prepared_;
  // Set in an assembler that searches the earlier log for this one XA transaction.
  std::optional<std::string> sought_xa_id_;
  std::set<ObjectName> touched_since_prepare_;
};

}  // namespace rowtap

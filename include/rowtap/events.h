#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "rowtap/change.h"

// A binlog's events as they are logged, whether or not they commit. All views belong to the EventReader, and last until
// its next event.
namespace rowtap::events {

struct FormatDescription {
  // `8.4.2`, `10.11.6-MariaDB-log`
  std::string_view server_version;
  bool checksums = false;
};

// Where the log goes on.
struct Rotate {
  std::string_view file;
  std::uint64_t offset = 0;
};

// MySQL's previous GTIDs, or MariaDB's GTID list.
struct PreviousGtids {
  std::string_view gtids;
};

struct Gtid {
  // Empty for an anonymous transaction.
  std::string_view gtid;
  // On the server where it first ran; from MySQL 8 on.
  std::optional<Timestamp> commit_time;
  // MySQL's logical clock, from 5.7 on.
  std::uint64_t last_committed = 0;
  std::uint64_t sequence_number = 0;
};

// BEGIN, DDL, or any other statement. MariaDB's compressed ones are unpacked.
struct Query {
  std::string_view default_database;
  // The client's bytes, in `charset`. Statements about accounts hold password hashes.
  std::string_view sql;
  // Empty if it is not logged.
  std::string_view charset;
  std::uint32_t thread_id = 0;
  // Not zero if the statement failed after it had changed something.
  std::uint16_t error_code = 0;
};

// The statement behind the rows that follow, as the client's bytes: MySQL's rows query, or MariaDB's annotation.
struct RowsQuery {
  std::string_view sql;
};

struct TableMap {
  // It names the table until the end of the statement.
  std::uint64_t table_id = 0;
  const Table* table = nullptr;
};

struct RowImages {
  Row before;
  Row after;
};

// Any version of the rows events. MariaDB's compressed rows are unpacked, and MySQL's partial JSON updates applied.
struct Rows {
  // kInsert, kUpdate or kDelete.
  Operation operation = Operation::kInsert;
  std::uint64_t table_id = 0;
  const Table* table = nullptr;
  std::span<const RowImages> rows;
  bool ends_statement = false;
};

// A commit.
struct Xid {
  std::uint64_t xid = 0;
};

struct XaPrepare {
  std::string_view gtrid;
  std::string_view bqual;
  std::int32_t format_id = 0;
  // MySQL logs XA COMMIT … ONE PHASE so.
  bool one_phase = false;
};

// Changes may be missing from the log here.
struct Incident {
  std::string_view message;
};

// The server has nothing to send.
struct Heartbeat {};

// Of any other type; Event::body has its bytes.
struct Other {};

struct Event {
  // As the servers number them: 2 is a query, 30 is rows that are written.
  std::uint8_t type = 0;
  std::uint16_t flags = 0;
  // When its statement began, in seconds since the epoch.
  std::uint32_t seconds = 0;
  std::uint32_t server_id = 0;
  std::string_view file;
  // Zero for an event that a server makes up for its replica.
  std::uint64_t offset = 0;
  std::uint32_t size = 0;

  // If a transaction starts before the one before has ended, that one was cut off. After a lost connection it comes
  // again from its start.
  bool starts_transaction = false;
  bool ends_transaction = false;
  // It was unpacked from one of MySQL's compressed transactions, whose event `offset` and `size` describe.
  bool is_from_payload = false;

  // Behind the header, without the checksum.
  std::span<const std::byte> body;
  std::variant<Other, FormatDescription, Rotate, PreviousGtids, Gtid, Query, RowsQuery, TableMap, Rows, Xid, XaPrepare,
               Incident, Heartbeat>
      data;

  // Null if it is something else.
  template <typename Data>
  [[nodiscard]] const Data* as() const noexcept {
    return std::get_if<Data>(&data);
  }
};

}  // namespace rowtap::events

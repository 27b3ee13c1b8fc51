#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "rowtap/table.h"
#include "rowtap/value.h"

namespace rowtap {

enum class Operation : std::uint8_t { kInsert, kUpdate, kDelete, kTruncate, kDdl, kStatement, kRead };

// `insert`, `update`, …
std::string_view to_string(Operation operation) noexcept;

struct Transaction {
  // The GTID; without one, `server_id:file:offset`.
  std::string id;
  // Where it starts on its server.
  std::string file;
  std::uint64_t offset = 0;
  Timestamp commit_time;
  // Else the server logs whole seconds.
  bool has_microseconds = false;
  // Of the server where it first ran.
  std::uint32_t server_id = 0;
  // Zero where the server logs none.
  std::uint32_t thread_id = 0;
  std::optional<std::uint64_t> xid;
  // Never the same for two transactions from streams in one process, so it can key a cache.
  std::uint64_t serial = 0;
};

// One value for each of the table's columns, or none if the operation has no such image.
using Row = std::span<const Value>;

// One committed change. It and all that it points to belong to the stream, and last until its next read.
// All text is UTF-8.
struct Change {
  Operation operation = Operation::kInsert;
  // The last change that is delivered from its transaction.
  bool last = false;
  // DDL that drops or replaces the table, or the database if it names no table.
  bool drops = false;
  // The index in the transaction, counted before any filter.
  std::uint64_t seq = 0;
  // That of a kRead has only a serial, and the time of the read as its commit_time.
  const Transaction* transaction = nullptr;

  // Row changes alone have these.
  const Table* table = nullptr;
  Row before;
  Row after;

  std::string_view database;
  // Empty for a statement, and for DDL that is not on a table.
  std::string_view table_name;
  // For DDL that renames the table.
  std::string_view new_database;
  std::string_view new_table_name;
  // The statement. For a row change it is there if it was asked for and logged.
  std::string_view sql;

  // The event that holds the change, and the row's index in it. In a compressed transaction, that is the event.
  std::uint64_t event_offset = 0;
  std::uint32_t event_size = 0;
  std::uint32_t row_index = 0;
  // When the statement began, in seconds since the epoch. Zero for a kRead.
  std::uint32_t event_seconds = 0;
  // The row was changed with foreign_key_checks off, so nothing was checked and nothing cascaded.
  bool skips_foreign_keys = false;
  // The server's passing number for a row change's table.
  std::uint64_t table_id = 0;
  // The session's database, for changes that are not of rows.
  std::string_view default_database;
};

}  // namespace rowtap

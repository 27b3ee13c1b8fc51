#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "inspect/timeline.h"
#include "schema/table_definition.h"

namespace rowtap {

struct LogInput;

// What a stretch of log holds (docs/stats.md). `bytes` are always those of row images, unpacked.
struct LogStats {
  struct Counts {
    std::uint64_t inserts = 0;
    std::uint64_t updates = 0;
    std::uint64_t deletes = 0;
    std::uint64_t bytes = 0;

    [[nodiscard]] std::uint64_t changes() const noexcept { return inserts + updates + deletes; }
    void add(const Counts& more) noexcept {
      inserts += more.inserts;
      updates += more.updates;
      deletes += more.deletes;
      bytes += more.bytes;
    }
  };
  struct TableCounts {
    ObjectName name;
    Counts counts;
  };
  struct Commit {
    std::string position;
    std::string id;
    std::int64_t micros = 0;
  };
  struct TransactionSize {
    Commit commit;
    Counts counts;
    // From its first event to its last, as stored.
    std::uint64_t log_bytes = 0;
    // From the start of its first counted statement to its commit.
    std::uint64_t seconds = 0;
  };
  struct Ddl {
    Commit commit;
    std::string database;
    std::string sql;
  };
  struct UnchangedColumn {
    ObjectName table;
    std::string column;
    std::uint64_t bytes = 0;
  };

  Counts total;
  std::uint64_t transactions = 0;
  // DML that is logged without its rows.
  std::uint64_t statements = 0;
  std::uint64_t ddl_count = 0;
  std::int64_t first_micros = 0;
  std::int64_t last_micros = 0;

  // These are in falling order, and all but the first hold only the top.
  std::vector<TableCounts> tables;
  std::vector<TransactionSize> largest;
  std::vector<TransactionSize> longest;
  std::vector<UnchangedColumn> unchanged_columns;

  // The first thousand.
  std::vector<Ddl> ddl;
  Timeline timeline;
};

// Steps over the rows' cells without decoding them. Throws Error.
LogStats gather_stats(const LogInput& input, std::size_t top);

}  // namespace rowtap

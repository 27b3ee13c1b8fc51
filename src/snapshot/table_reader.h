#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "mysql/failure.h"
#include "rowtap/snapshot_options.h"
#include "snapshot/chunk.h"
#include "snapshot/reading_link.h"
#include "snapshot/whole_read.h"

namespace rowtap {

// Reads one table in chunks. Each read is a transaction of its own, under the definition that the table has then.
// After an exception, drop the link; if it was ErrorKind::kConnection, the same read can be tried again.
class TableReader {
 public:
  // `link` must outlive the reader. Of `options` it heeds `where` and the bounds of a chunk.
  TableReader(ReadingLink& link, ObjectName name, const CopyOptions& options);

  // A chunk without rows, for its plan.
  Chunk describe();
  // The rows that follow `cursor`.
  Chunk read_after(const KeyCursor& cursor);
  // The rows that have these keys, which are key_of(row, plan.identity).
  // `signature` is that plan's key_signature.
  Chunk read_keys(std::span<const std::string> keys, const std::string& signature);
  // For a table without a key. If the status is kRead, `whole` is set, and has the link until it is filled.
  Chunk read_whole(std::unique_ptr<WholeRead>& whole);

 private:
  // What a query left in a chunk.
  struct Fetched {
    std::size_t last_row = 0;
    // More rows matched than the chunk holds.
    bool is_cut = false;
  };

  Chunk in_transaction(const std::function<void(Chunk&)>& read);
  Chunk::Status lock_and_plan();
  void check_condition();
  void read_range(const std::string& after, Chunk& chunk);
  std::string find_end(const std::string& after);
  Fetched fetch(const std::string& sql, std::size_t least_rows, Chunk& chunk);
  void resize(const Chunk& chunk, std::chrono::steady_clock::duration took);
  [[nodiscard]] std::size_t most_rows() const;
  [[nodiscard]] std::string in_index(const std::string& condition, bool key_only = false) const;
  [[noreturn]] void fail_reading(const Failure& failure);

  ReadingLink* link_;
  ObjectName name_;
  CopyOptions options_;
  // ` AND (where)`, or nothing.
  std::string condition_;

  std::string definition_;
  std::shared_ptr<const TablePlan> plan_;
  std::size_t rows_per_read_ = 0;
  std::size_t keys_per_read_;
  // Where the next range must end, after one was too large.
  std::string nearer_end_;
  // The link is no longer in the transaction.
  bool has_let_go_ = false;
};

}  // namespace rowtap

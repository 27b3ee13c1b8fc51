#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "base/buffer.h"
#include "base/file.h"
#include "binlog/rows_event.h"
#include "rowtap/change.h"

namespace rowtap {

struct RowPlan;

// One entry of a spool, followed there by `size` bytes. A spool never outlives the process, so it can hold pointers.
struct Record {
  enum class Kind : std::uint8_t {
    kRows,       // RowsEvent::columns, then the rows.
    kSkipped,    // Stands for `count` changes that are not delivered.
    kRowsQuery,  // The statement of the rows that follow, or nothing.
    kStatement,  // Database, table, new database and new table, each behind a 32-bit length; then the statement.
    kRefusal,    // Why the transaction can't be delivered; `count` is the ErrorKind.
    kOrigin,     // Of the next event: `event_size` is its time and `count` its table id; then the default database.
    kFraming,    // A Framing. It comes last, and only in a relay log.
  };

  Kind kind = Kind::kRows;
  RowsKind rows_kind = RowsKind::kInsert;
  Operation operation = Operation::kDdl;
  // Change::drops of a kStatement, Change::skips_foreign_keys of kRows.
  bool flag = false;
  std::uint32_t event_size = 0;
  std::uint64_t event_offset = 0;
  std::uint64_t size = 0;
  std::uint64_t count = 0;
  const RowPlan* plan = nullptr;
};

// The records of a transaction that has not ended yet: in memory while they are few, beyond that in a temporary file.
class Spool {
 public:
  Spool() noexcept = default;
  explicit Spool(std::size_t most_in_memory) noexcept : most_in_memory_(most_in_memory) {}

  // Sets the record's size from the pieces.
  [[gnu::always_inline]] void append(Record record, std::initializer_list<Bytes> pieces = {}) {
    for (const Bytes piece : pieces) record.size += piece.size();
    if (memory_.size() + record.size > (file_.is_open() ? kStepBytes : most_in_memory_)) spill();
    memory_.append(std::as_bytes(std::span(&record, 1)));
    for (const Bytes piece : pieces) memory_.append(piece);
  }
  [[nodiscard]] std::uint64_t size() const noexcept { return spilled_bytes_ + memory_.size(); }
  [[nodiscard]] std::size_t memory_bytes() const noexcept { return memory_.capacity() + read_back_.capacity(); }
  // `size` is an earlier size().
  void truncate(std::uint64_t size);
  void clear();
  // Frees memory, for a transaction that will wait long.
  void park();

  // Whole records from `offset` on: at least one unless it is size(). The view lasts until the next call.
  Bytes read_from(std::uint64_t offset);

 private:
  static constexpr std::size_t kStepBytes = std::size_t{256} << 10;

  void spill();

  std::size_t most_in_memory_ = std::size_t{8} << 20;
  File file_;
  std::uint64_t spilled_bytes_ = 0;
  // What follows the spilled bytes.
  Buffer memory_;
  Buffer read_back_;
};

}  // namespace rowtap

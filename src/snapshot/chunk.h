#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/buffer.h"
#include "rowtap/value.h"
#include "snapshot/table_plan.h"

namespace rowtap {

// How far a table has been read.
struct KeyCursor {
  // TablePlan::key_signature
  std::string signature;
  // The last key that is done with; empty at the table's start.
  std::string key;

  bool operator==(const KeyCursor&) const = default;
};

// What one read of a table gave.
struct Chunk {
  enum class Status : std::uint8_t {
    kRead,        // Perhaps no rows.
    kTooLarge,    // Ask again at once, and it reads less.
    kLocked,      // Ask again later.
    kNoTable,     // It is gone, or a view by now.
    kKeyChanged,  // The cursor means nothing any more.
    kNoKey,       // It can only be read whole.
  };

  void add(Bytes row) {
    const auto size = static_cast<std::uint32_t>(row.size());
    rows.append(std::as_bytes(std::span(&size, 1)));
    rows.append(row);
    ++count;
  }

  Status status = Status::kRead;
  // Null if kLocked or kNoTable.
  std::shared_ptr<const TablePlan> plan;
  // As the server sent them, each behind its 32-bit length.
  Buffer rows;
  std::size_t count = 0;
  Timestamp time;

  // Of a read in key order.
  KeyCursor end;
  bool is_last = false;
  // Of a read by keys: how many of them, from the front, were looked up.
  std::size_t keys_read = 0;
};

}  // namespace rowtap

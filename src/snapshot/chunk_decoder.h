#pragma once

#include <limits>
#include <span>
#include <string>
#include <vector>

#include "base/arena.h"
#include "base/byte_reader.h"
#include "base/warnings.h"
#include "rowtap/change.h"
#include "snapshot/chunk.h"

namespace rowtap {

// Turns a chunk into changes with the very values that a stream gives for its rows.
class ChunkDecoder {
 public:
  // `warnings` must outlive the decoder.
  explicit ChunkDecoder(Warnings& warnings) noexcept : warnings_(&warnings) {}

  // The chunk must stay as it is while its rows are in use.
  void start(const Chunk& chunk);
  // Up to `most` rows, which last until the next call; none at the end. Throws ErrorKind::kCorrupt.
  std::span<Change> next(std::size_t most = std::numeric_limits<std::size_t>::max());

  // plan.key of one row as the server sent it, for a KeyCursor. Text keeps its bytes, which UTF-8 may not give back.
  static std::string key_in(const TablePlan& plan, Bytes row);

 private:
  void read_row(Bytes row, Value* values);
  Value read_cell(const TablePlan::Field& field, Bytes cell);
  std::string_view read_text(const TablePlan::Field& field, std::string_view text);
  Value read_labels(const Column& column, std::uint64_t number);
  Value read_json(const TablePlan::Field& field, std::string_view text);
  void warn_of_ill_formed_text(const TablePlan::Field& field);

  Warnings* warnings_;
  const TablePlan* plan_ = nullptr;
  ByteReader rest_;
  std::size_t rows_left_ = 0;
  Transaction transaction_;
  std::vector<Change> changes_;
  std::vector<Value> values_;
  Arena arena_;
  Buffer scratch_;
};

}  // namespace rowtap

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/arena.h"
#include "base/byte_reader.h"
#include "base/warnings.h"
#include "binlog/rows_event.h"
#include "capture/row_plan.h"
#include "rowtap/value.h"

namespace rowtap {

// Which columns the images on one side of a rows event hold.
struct ImageColumns {
  ImageColumns() noexcept = default;
  ImageColumns(Bytes present, std::size_t column_count) noexcept;

  Bytes bitmap;
  std::size_t count = 0;
  bool is_full = false;
};

// The rows of one event, from the front. The bytes must outlive it.
class RowCursor {
 public:
  RowCursor() noexcept = default;
  // `columns` is as in RowsEvent, and has been checked against the plan.
  RowCursor(const RowPlan& plan, RowsKind kind, Bytes columns, Bytes rows);

  [[nodiscard]] bool at_end() const noexcept { return rest_.at_end() && !owes_empty_row_; }
  [[nodiscard]] const RowPlan& plan() const noexcept { return *plan_; }
  [[nodiscard]] RowsKind kind() const noexcept { return kind_; }

  // Steps over one row. Throws ErrorKind::kCorrupt.
  void skip_row();
  // The same for an update. For each logged column that it leaves as it was, adds the bytes of both cells to
  // `unchanged_bytes`. That and `scratch` have an entry for each of the plan's cells.
  void weigh_update(std::span<std::uint64_t> unchanged_bytes, std::span<Bytes> scratch);

 private:
  friend class RowReader;

  void skip_image(const ImageColumns& columns);
  // The bits that tell which JSON cells of the next image are edits; empty if none is.
  Bytes read_partial_bits();

  const RowPlan* plan_ = nullptr;
  RowsKind kind_ = RowsKind::kInsert;
  ImageColumns first_;
  ImageColumns second_;
  ByteReader rest_;
  bool owes_empty_row_ = false;
};

// Turns logged rows into values, which are views of the rows, of the plan, or of the arena.
class RowReader {
 public:
  // Both must outlive the reader.
  RowReader(Arena& arena, Warnings& warnings) noexcept : arena_(&arena), warnings_(&warnings) {}

  // Reads one row into plan.slots values, or twice as many for an update. Throws ErrorKind::kCorrupt, or
  // kUnsupported or kSchema for a value that can't be told for certain.
  void read_row(RowCursor& rows, Value* values);

  // For a reader that must write values back, and so can't have them converted: a JSON value then is kBytes with the
  // binary document, and so is text whose stored bytes are not its UTF-8.
  void keep_stored_bytes() noexcept { keeps_stored_bytes_ = true; }

 private:
  // What a partial update needs of the image before it.
  struct JsonDocument {
    Bytes bytes;
    bool present = false;
  };

  void read_image(RowCursor& rows, const ImageColumns& columns, Value* values);
  void read_update(RowCursor& rows, Value* before);
  void read_partial_update(RowCursor& rows, Value* values);
  Value read_cell(const CellPlan& cell, ByteReader& reader);
  Value read_string(const CellPlan& cell, Bytes bytes);
  Value read_text(const CellPlan& cell, std::string_view text);
  [[nodiscard]] std::string full_name(const CellPlan& cell) const;
  void warn_of_ill_formed_text(const CellPlan& cell);
  Value read_enum(const CellPlan& cell, std::uint64_t ordinal);
  Value read_set(const CellPlan& cell, std::uint64_t bits);
  [[nodiscard]] const std::string& label_of(const CellPlan& cell, std::uint64_t index) const;
  Value keep_scratch(Value::Kind kind, std::uint64_t number = 0);

  Arena* arena_;
  Warnings* warnings_;
  const RowPlan* plan_ = nullptr;
  bool keeps_stored_bytes_ = false;
  Buffer scratch_;
  // With their length prefixes; empty where the image has no cell.
  std::vector<Bytes> cells_before_;
  std::vector<JsonDocument> documents_;
};

}  // namespace rowtap

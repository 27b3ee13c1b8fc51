#pragma once

#include <string>
#include <vector>

#include "binlog/table_map.h"
#include "format/snippet.h"
#include "inspect/mysqlbinlog/cell_text.h"

namespace rowtap::mysqlbinlog {

// One table's rows as the commented statements of -v. All but the values is composed once.
class TableText {
 public:
  struct Style {
    bool with_types = false;
    // Keep the faults of MySQL's program; see CellText.
    bool imitates = true;
    // One for each column, ready to print; or none, for @1, @2, …
    std::vector<std::string> names;
  };

  // Keeps no view of `map`. Throws ErrorKind::kCorrupt.
  TableText(const TableMap& map, const Style& style);

  // False if it gave up at a geometry, as MySQL's program does. Throws ErrorKind::kCorrupt.
  bool put_rows(Buffer& out, const RowsEvent& rows, Buffer& scratch);

  [[nodiscard]] const std::string& name() const noexcept { return name_; }

 private:
  struct ColumnText {
    CellText cell;
    bool is_json = false;
    std::string name;
    // Not empty if a row's text ends at this column with these words.
    std::string refusal;
    Snippet opening;
    Snippet ending;
    Snippet null_line;
    // The cell in an update's first image, and where its line is in the output.
    Bytes old_cell;
    std::size_t old_line_start = 0;
    std::size_t old_line_size = 0;
  };
  // The columns in one of a row's images.
  struct Image {
    Bytes present;
    std::size_t count = 0;
    bool is_second = false;
    bool may_hold_edits = false;
  };

  [[nodiscard]] Image image_of(Bytes present, bool is_second, RowsKind kind) const noexcept;
  bool put_image(Buffer& out, ByteReader& row, const Image& image, Buffer& scratch);

  std::string name_;
  std::string empty_insert_;
  Snippet insert_;
  Snippet update_;
  Snippet delete_;
  std::vector<ColumnText> columns_;
  std::size_t json_columns_ = 0;
};

}  // namespace rowtap::mysqlbinlog

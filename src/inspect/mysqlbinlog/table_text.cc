#include "inspect/mysqlbinlog/table_text.h"

#include <algorithm>

#include "base/words.h"
#include "inspect/mysqlbinlog/column_type.h"
#include "inspect/mysqlbinlog/json_text.h"
#include "inspect/mysqlbinlog/text.h"

namespace rowtap::mysqlbinlog {
namespace {

template <typename... Pieces>
void compose(Snippet& snippet, const Pieces&... pieces) {
  snippet.assign([&](Buffer& text) { put(text, pieces...); });
}

[[gnu::always_inline]] inline void put_snippet(Buffer& out, const Snippet& snippet) {
  out.commit(snippet.write(out.reserve(snippet.room())));
}

std::string type_comment(const MappedColumn& column, bool is_null) {
  return fmt::format(" /* {} meta={} nullable={:d} is_null={:d} */", type_name(column), metadata_number(column),
                     column.nullable, is_null);
}

}  // namespace

TableText::TableText(const TableMap& map, const Style& style)
    : name_(quoted_name(map.database) + '.' + quoted_name(map.table)),
      empty_insert_(fmt::format("### INSERT INTO `{}`.`{}` VALUES ()\n", map.database, map.table)) {
  compose(insert_, "### INSERT INTO ", name_, "\n### SET\n");
  compose(update_, "### UPDATE ", name_, "\n### WHERE\n");
  compose(delete_, "### DELETE FROM ", name_, "\n### WHERE\n");
  columns_.reserve(map.columns.size());
  for (const MappedColumn& column : map.columns) {
    const std::size_t index = columns_.size();
    ColumnText& text = columns_.emplace_back(
        ColumnText{.cell = CellText(column, style.imitates),
                   .is_json = column.type == FieldType::kJson,
                   .name = style.names.empty() ? fmt::format("@{}", index + 1) : style.names[index]});
    compose(text.opening, "###   ", text.name, '=');
    compose(text.ending, style.with_types ? type_comment(column, false) : "", '\n');
    compose(text.null_line, "###   ", text.name, "=NULL", style.with_types ? type_comment(column, true) : "", '\n');
    if (style.imitates && column.type == FieldType::kGeometry) {
      text.refusal = fmt::format("###   {0}=!! Don't know how to handle column type=255 meta={1} ({1:04x})\n",
                                 text.name, metadata_number(column));
    }
    json_columns_ += text.is_json ? 1 : 0;
  }
}

bool TableText::put_rows(Buffer& out, const RowsEvent& rows, Buffer& scratch) {
  if (rows.column_count != columns_.size()) {
    fail(ErrorKind::kCorrupt, "the rows have {} columns, but their table map has {}", rows.column_count,
         columns_.size());
  }
  if (rows.kind == RowsKind::kInsert && rows.rows.empty()) out.append(empty_insert_);
  const bool has_two_images = is_update(rows.kind);
  const Snippet& opening = has_two_images ? update_ : rows.kind == RowsKind::kInsert ? insert_ : delete_;
  const std::size_t bitmap_size = bitmap_bytes(columns_.size());
  const Image first = image_of(rows.columns.first(bitmap_size), false, rows.kind);
  const Image second = image_of(rows.columns.last(bitmap_size), true, rows.kind);
  for (ByteReader row(rows.rows); !row.at_end();) {
    if (first.count + second.count == 0) fail(ErrorKind::kCorrupt, "the event has rows without columns");
    put_snippet(out, opening);
    if (!put_image(out, row, first, scratch)) return false;
    if (!has_two_images) continue;
    out.append("### SET\n");
    if (!put_image(out, row, second, scratch)) return false;
  }
  return true;
}

TableText::Image TableText::image_of(Bytes present, bool is_second, RowsKind kind) const noexcept {
  Image image{present, 0, is_second, is_second && kind == RowsKind::kPartialUpdate};
  for (std::size_t i = 0; i < columns_.size(); ++i) image.count += bit_at(present, i) ? 1 : 0;
  return image;
}

bool TableText::put_image(Buffer& out, ByteReader& row, const Image& image, Buffer& scratch) {
  constexpr std::uint64_t kHasEdits = 1;
  // A bit for each JSON column of the table, be it in the image or not.
  const bool has_edits = image.may_hold_edits && (row.length_encoded() & kHasEdits) != 0;
  const Bytes edited = row.take(has_edits ? bitmap_bytes(json_columns_) : 0);
  const Bytes nulls = row.take(bitmap_bytes(image.count));
  const bool is_whole = image.count == columns_.size();
  std::size_t index = 0;
  std::size_t cell_index = 0;
  std::size_t json_index = 0;
  for (ColumnText& column : columns_) {
    if (!image.is_second) column.old_cell = {};
    const bool is_edited = has_edits && column.is_json && bit_at(edited, json_index++);
    if (!is_whole && !bit_at(image.present, index++)) continue;
    if (!column.refusal.empty()) [[unlikely]] {
      out.append(column.refusal);
      return false;
    }
    if (bit_at(nulls, cell_index++)) {
      put_snippet(out, column.null_line);
      continue;
    }
    const Bytes ahead = row.rest();
    // A cell tells its own length, so one that starts like the old one is the same, and so is its line.
    if (!column.old_cell.empty() && !is_edited && as_text(ahead).starts_with(as_text(column.old_cell))) {
      char* const end = out.reserve(column.old_line_size);
      out.commit(std::copy_n(out.data() + column.old_line_start, column.old_line_size, end));
      row.skip(column.old_cell.size());
      continue;
    }
    column.old_line_start = out.size();
    put_snippet(out, column.opening);
    if (is_edited) {
      put_json_edits(out, row.take(row.u32()), column.name, scratch);
    } else {
      column.cell.put_cell(out, row, scratch);
    }
    put_snippet(out, column.ending);
    column.old_cell = ahead.first(ahead.size() - row.remaining());
    column.old_line_size = out.size() - column.old_line_start;
  }
  return true;
}

}  // namespace rowtap::mysqlbinlog

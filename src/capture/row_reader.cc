#include "capture/row_reader.h"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include "base/fail.h"
#include "base/short_text.h"
#include "base/utf8.h"
#include "charset/charset.h"
#include "value/json_binary.h"
#include "value/mariadb_types.h"
#include "value/temporal.h"

namespace rowtap {
namespace {

using Kind = Value::Kind;

[[gnu::always_inline]] inline Bytes take_cell(const CellPlan& cell, ByteReader& reader) {
  return reader.take(cell.prefixed ? reader.uint_le(cell.size) : cell.size);
}

// On a copy, since a reader whose address is passed on can't stay in registers.
template <auto kRead, typename... Scale>
[[gnu::always_inline]] inline Value read_apart(const CellPlan& cell, ByteReader& reader, Scale... scale) {
  ByteReader copy = reader;
  reader.skip(cell.size);
  return kRead(copy, scale...);
}

std::string_view without_padding(const CellPlan& cell, std::string_view text) noexcept {
  while (cell.padded && text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

// The same for text in the column's own character set.
std::string_view without_stored_padding(const CellPlan& cell, std::string_view text) noexcept {
  using namespace std::string_view_literals;
  const std::string_view name = cell.charset->name();
  const std::string_view space = name == "ucs2" || name == "utf16" ? "\0 "sv
                                 : name == "utf16le"               ? " \0"sv
                                 : name == "utf32"                 ? "\0\0\0 "sv
                                                                   : " "sv;
  while (cell.padded && text.ends_with(space)) text.remove_suffix(space.size());
  return text;
}

// Calls `absent`, `null` or `stored` with each column's index. An image opens with a null bit for each that it holds.
template <typename Absent, typename Null, typename Stored>
[[gnu::always_inline]] inline void walk_image(ByteReader& reader, const ImageColumns& columns, std::size_t column_count,
                                              Absent absent, Null null, Stored stored) {
  const Bytes nulls = reader.take(bitmap_bytes(columns.count));
  // The bits that are left of the byte of the next column, below a one that marks their end.
  unsigned bits = 1;
  const std::byte* next_bits = nulls.data();
  const bool is_full = columns.is_full;
  for (std::size_t i = 0; i < column_count; ++i) {
    if (!is_full && !bit_at(columns.bitmap, i)) [[unlikely]] {
      absent(i);
      continue;
    }
    if (bits == 1) bits = std::to_integer<unsigned>(*next_bits++) | 0x100;
    if ((std::exchange(bits, bits >> 1) & 1) != 0) {
      null(i);
    } else {
      stored(i);
    }
  }
}

constexpr auto kIgnore = [](std::size_t /*column*/) {};

}  // namespace

ImageColumns::ImageColumns(Bytes present, std::size_t column_count) noexcept : bitmap(present) {
  for (std::size_t i = 0; i < column_count; i += 8) {
    const unsigned used = column_count - i < 8 ? (1U << (column_count - i)) - 1 : 0xff;
    const unsigned bits = std::to_integer<unsigned>(present[i / 8]) & used;
    // Without the instruction, which not every x86 has, counting is a call.
    count += bits == used ? std::min<std::size_t>(column_count - i, 8) : static_cast<std::size_t>(std::popcount(bits));
  }
  is_full = count == column_count;
}

RowCursor::RowCursor(const RowPlan& plan, RowsKind kind, Bytes columns, Bytes rows)
    : plan_(&plan), kind_(kind), first_(columns, plan.cells.size()), rest_(rows) {
  if (is_update(kind)) second_ = ImageColumns(columns.subspan(columns.size() / 2), plan.cells.size());
  if (first_.count + second_.count > 0) return;
  // A minimal image of a row of defaults has no bytes at all.
  if (!rows.empty()) fail(ErrorKind::kCorrupt, "rows without columns have bytes");
  owes_empty_row_ = kind == RowsKind::kInsert;
}

void RowCursor::skip_row() {
  owes_empty_row_ = false;
  skip_image(first_);
  if (kind_ == RowsKind::kPartialUpdate) read_partial_bits();
  if (is_update(kind_)) skip_image(second_);
}

[[gnu::flatten]] void RowCursor::weigh_update(std::span<std::uint64_t> unchanged_bytes, std::span<Bytes> scratch) {
  const std::span<const CellPlan> cells = plan_->cells;
  ByteReader reader = rest_;
  const auto take_with_length = [&](std::size_t i) {
    const Bytes start = reader.rest();
    take_cell(cells[i], reader);
    return start.first(start.size() - reader.remaining());
  };
  const auto lacks = [&](std::size_t i) { scratch[i] = {}; };
  walk_image(reader, first_, cells.size(), lacks, lacks, [&](std::size_t i) { scratch[i] = take_with_length(i); });
  if (kind_ == RowsKind::kPartialUpdate) {
    rest_ = reader;
    read_partial_bits();
    reader = rest_;
  }
  walk_image(reader, second_, cells.size(), kIgnore, kIgnore, [&](std::size_t i) {
    const Bytes cell = take_with_length(i);
    if (as_text(cell) == as_text(scratch[i])) unchanged_bytes[i] += 2 * cell.size();
  });
  rest_ = reader;
}

void RowCursor::skip_image(const ImageColumns& columns) {
  const CellPlan* const cells = plan_->cells.data();
  ByteReader reader = rest_;
  walk_image(reader, columns, plan_->cells.size(), kIgnore, kIgnore,
             [&](std::size_t i) { take_cell(cells[i], reader); });
  rest_ = reader;
}

Bytes RowCursor::read_partial_bits() {
  constexpr std::uint64_t kPartialJson = 1;
  const std::uint64_t options = rest_.length_encoded();
  if ((options & ~kPartialJson) != 0) fail(ErrorKind::kUnsupported, "a row has options that need a newer rowtap");
  return options == 0 ? Bytes() : rest_.take(bitmap_bytes(plan_->json_columns));
}

void RowReader::read_row(RowCursor& rows, Value* values) {
  plan_ = rows.plan_;
  rows.owes_empty_row_ = false;
  if (rows.kind_ == RowsKind::kPartialUpdate) [[unlikely]] {
    return read_partial_update(rows, values);
  }
  if (rows.kind_ == RowsKind::kUpdate) return read_update(rows, values);
  read_image(rows, rows.first_, values);
}

// Most cells of an update are unchanged, and are decoded once.
[[gnu::flatten, gnu::noinline]] void RowReader::read_update(RowCursor& rows, Value* before) {
  const std::span<const CellPlan> cells = plan_->cells;
  Value* const after = before + plan_->slots;
  if (cells_before_.size() < cells.size()) cells_before_.resize(cells.size());
  Bytes* const old_cells = cells_before_.data();
  ByteReader reader = rows.rest_;
  const auto lacks = [&](std::size_t i, const Value& value) {
    before[cells[i].slot] = value;
    old_cells[i] = {};
  };
  walk_image(
      reader, rows.first_, cells.size(), [&](std::size_t i) { lacks(i, Value()); },
      [&](std::size_t i) { lacks(i, Value::null()); },
      [&](std::size_t i) {
        const Bytes start = reader.rest();
        ::new (&before[cells[i].slot]) Value(read_cell(cells[i], reader));
        old_cells[i] = start.first(start.size() - reader.remaining());
      });
  walk_image(
      reader, rows.second_, cells.size(), [&](std::size_t i) { after[cells[i].slot] = Value(); },
      [&](std::size_t i) { after[cells[i].slot] = Value::null(); },
      [&](std::size_t i) {
        const CellPlan& cell = cells[i];
        const bool is_worth_comparing = (cell.prefixed || cell.reader == CellReader::kDecimal) && !old_cells[i].empty();
        if (is_worth_comparing && as_text(reader.rest()).starts_with(as_text(old_cells[i]))) {
          reader.skip(old_cells[i].size());
          after[cell.slot] = before[cell.slot];
        } else {
          ::new (&after[cell.slot]) Value(read_cell(cell, reader));
        }
      });
  rows.rest_ = reader;
}

[[gnu::flatten, gnu::noinline]] void RowReader::read_image(RowCursor& rows, const ImageColumns& columns,
                                                           Value* values) {
  const CellPlan* const cells = plan_->cells.data();
  ByteReader reader = rows.rest_;
  walk_image(
      reader, columns, plan_->cells.size(), [&](std::size_t i) { values[cells[i].slot] = Value(); },
      [&](std::size_t i) { values[cells[i].slot] = Value::null(); },
      [&](std::size_t i) {
        // Built in place: a Value that is returned and then copied is read back before its narrow stores have landed.
        ::new (&values[cells[i].slot]) Value(read_cell(cells[i], reader));
      });
  rows.rest_ = reader;
}

[[gnu::noinline]] void RowReader::read_partial_update(RowCursor& rows, Value* values) {
  const std::vector<CellPlan>& cells = plan_->cells;
  documents_.assign(cells.size(), {});
  ByteReader before = rows.rest_;
  walk_image(before, rows.first_, cells.size(), kIgnore, kIgnore, [&](std::size_t i) {
    documents_[i] = {take_cell(cells[i], before), true};
  });
  read_image(rows, rows.first_, values);

  // Every JSON column has a bit, whether or not the image holds it.
  const Bytes partial = rows.read_partial_bits();
  std::size_t json_index = 0;
  Value* const after = values + plan_->slots;
  const auto set = [&](std::size_t i, const Value& value) {
    after[cells[i].slot] = value;
    json_index += cells[i].is_json ? 1 : 0;
  };
  const auto read_stored = [&](std::size_t i) {
    if (cells[i].reader != CellReader::kJson || !cells[i].is_json || partial.empty() || !bit_at(partial, json_index)) {
      return set(i, read_cell(cells[i], rows.rest_));
    }
    if (!documents_[i].present) {
      fail(ErrorKind::kUnsupported,
           "column {} is logged as a partial JSON update without the document before it; set binlog_row_image=FULL or "
           "binlog_row_value_options='' on the server, and get past this change with --exclude or a later --from",
           cells[i].column->name);
    }
    scratch_.clear();
    if (keeps_stored_bytes_) {
      append_edited_json_document(scratch_, documents_[i].bytes, take_cell(cells[i], rows.rest_));
      return set(i, keep_scratch(Kind::kBytes));
    }
    if (!append_edited_json_text(scratch_, documents_[i].bytes, take_cell(cells[i], rows.rest_), plan_->server)) {
      warn_of_ill_formed_text(cells[i]);
    }
    set(i, keep_scratch(Kind::kJson));
  };
  walk_image(
      rows.rest_, rows.second_, cells.size(), [&](std::size_t i) { set(i, Value()); },
      [&](std::size_t i) { set(i, Value::null()); }, read_stored);
}

[[gnu::always_inline]] inline Value RowReader::read_cell(const CellPlan& cell, ByteReader& reader) {
  using enum CellReader;
  switch (cell.reader) {
    case kSigned: {
      if (cell.size == sizeof(std::int32_t)) return Value::of_signed(reader.read<std::int32_t>());
      const unsigned unused_bits = 64 - 8U * cell.size;
      return Value::of_signed(static_cast<std::int64_t>(reader.uint_le(cell.size) << unused_bits) >> unused_bits);
    }
    case kUnsigned:
      return Value::of_unsigned(reader.uint_le(cell.size));
    case kBit:
      return Value::of_unsigned(reader.uint_be(cell.size));
    case kYear: {
      const unsigned year = reader.u8();
      return Value::of_unsigned(year == 0 ? 0 : 1900 + year);
    }
    case kFloat:
      return Value::of_float(reader.read<float>());
    case kDouble:
      return Value::of_double(reader.read<double>());
    case kDecimal: {
      char* const start = arena_->reserve(DecimalLayout::kTextRoom);
      const char* const end = cell.decimal.is_short() ? cell.decimal.write_short_text(start, reader.uint_be(cell.size))
                                                      : cell.decimal.write_text(start, reader.take(cell.size));
      return Value::of_string(Kind::kDecimal, arena_->finish(end));
    }
    case kDate:
      return read_apart<read_date>(cell, reader);
    case kDateTime:
      return read_apart<read_date_time>(cell, reader, cell.scale);
    case kTime:
      return read_apart<read_time>(cell, reader, cell.scale);
    case kTimestamp:
      return read_apart<read_timestamp>(cell, reader, cell.scale);
    case kOldDateTime:
      return read_apart<read_old_date_time>(cell, reader, cell.scale);
    case kOldTime:
      return read_apart<read_old_time>(cell, reader, cell.scale);
    case kOldTimestamp:
      return read_apart<read_old_timestamp>(cell, reader, cell.scale);
    case kEnum:
      return read_enum(cell, reader.uint_le(cell.size));
    case kSet:
      return read_set(cell, reader.uint_le(cell.size));
    case kUtf8: {
      const std::string_view text = reader.text(cell.size == 1   ? reader.u8()
                                                : cell.size == 2 ? reader.u16()
                                                                 : reader.uint_le(cell.size));
      if (!is_ascii_inline(text) && !is_utf8(text)) return read_text(cell, text);
      return Value::of_string(Kind::kText, without_padding(cell, text));
    }
    default:
      return read_string(cell, take_cell(cell, reader));
  }
}

[[gnu::noinline]] Value RowReader::read_string(const CellPlan& cell, Bytes bytes) {
  using enum CellReader;
  if (cell.compressed && cell.reader != kSkip) {
    scratch_.clear();
    append_uncompressed_cell(scratch_, bytes, std::min<std::size_t>(cell.max_bytes, kMaxEventBytes));
    bytes = keep_scratch(Kind::kBytes).as_bytes();
  }
  const auto address = [&](auto write) {
    return Value::of_string(Kind::kText, arena_->finish(write(arena_->reserve(kAddressTextRoom), bytes)));
  };
  switch (cell.reader) {
    case kText:
      return read_text(cell, as_text(bytes));
    case kTextOrBytes:
      return Value::of_string(is_utf8(as_text(bytes)) ? Kind::kText : Kind::kBytes, as_text(bytes));
    case kBytes:
      return Value::of_string(Kind::kBytes, as_text(bytes));
    case kBinary: {  // Logged without its trailing zero bytes.
      if (bytes.size() > cell.max_bytes) fail(ErrorKind::kCorrupt, "a BINARY value is longer than its column");
      char* const start = arena_->reserve(cell.max_bytes);
      std::fill(start + as_text(bytes).copy(start, bytes.size()), start + cell.max_bytes, '\0');
      return Value::of_string(Kind::kBytes, arena_->finish(start + cell.max_bytes));
    }
    case kJson:
      if (keeps_stored_bytes_) return Value::of_string(Kind::kBytes, as_text(bytes));
      scratch_.clear();
      if (!append_json_text(scratch_, bytes, plan_->server)) warn_of_ill_formed_text(cell);
      return keep_scratch(Kind::kJson);
    case kVector:
      if (bytes.size() % sizeof(float) != 0) fail(ErrorKind::kCorrupt, "a VECTOR has part of a number");
      return Value::of_string(Kind::kVector, as_text(bytes));
    case kUuid:
      return address(write_uuid);
    case kInet4:
      return address(write_inet4);
    case kInet6:
      return address(write_inet6);
    default:
      return {};
  }
}

[[gnu::noinline]] Value RowReader::read_text(const CellPlan& cell, std::string_view text) {
  const bool is_utf8_already = cell.charset->keeps_ascii() && is_ascii(text);
  // Into sjis, a backslash converts to another code than it came from.
  if (keeps_stored_bytes_ && (!is_utf8_already || text.find('\\') != std::string_view::npos)) {
    return Value::of_string(Kind::kBytes, without_stored_padding(cell, text));
  }
  if (!is_utf8_already) {
    const auto converted = cell.charset->write_utf8(arena_->reserve(Charset::utf8_room(text.size())), text);
    text = arena_->finish(converted.end);
    if (!converted.well_formed) warn_of_ill_formed_text(cell);
  }
  return Value::of_string(Kind::kText, without_padding(cell, text));
}

std::string RowReader::full_name(const CellPlan& cell) const {
  return fmt::format("{}.{}.{}", plan_->table().database, plan_->table().name, cell.column->name);
}

void RowReader::warn_of_ill_formed_text(const CellPlan& cell) {
  const std::string column = full_name(cell);
  if (warnings_->is_new(column)) warnings_->warn(column + " holds bytes that are no valid text; they read as '?'");
}

Value RowReader::read_enum(const CellPlan& cell, std::uint64_t ordinal) {
  return Value::of_string(Kind::kEnum, ordinal == 0 ? std::string_view() : label_of(cell, ordinal - 1), ordinal);
}

[[gnu::noinline]] Value RowReader::read_set(const CellPlan& cell, std::uint64_t bits) {
  scratch_.clear();
  for (std::uint64_t rest = bits; rest != 0; rest &= rest - 1) {
    // As on the server, an empty label at the front leaves no comma.
    if (!scratch_.empty()) scratch_.push_back(',');
    scratch_.append(label_of(cell, static_cast<std::uint64_t>(std::countr_zero(rest))));
  }
  return keep_scratch(Kind::kSet, bits);
}

[[gnu::noinline]] const std::string& RowReader::label_of(const CellPlan& cell, std::uint64_t index) const {
  if (index >= cell.column->labels.size()) [[unlikely]] {
    fail(ErrorKind::kSchema,
         "column {} holds a label that its known definition lacks; pass --schema with a dump from that time",
         cell.column->name);
  }
  const auto is_this = [&](const DoubtfulLabel& doubt) { return doubt.column == cell.slot && doubt.label == index; };
  if (cell.has_doubtful_labels && std::ranges::any_of(plan_->shape.doubtful_labels, is_this)) {
    const std::string doubt = fmt::format(
        "label {} of {} is in doubt, as when a '?' in a catalog or dump may stand for another character; set "
        "binlog_row_metadata=FULL, or pass --schema with the original CREATE TABLE",
        index + 1, full_name(cell));
    if (!plan_->prints_doubtful_labels) {
      fail(ErrorKind::kSchema, "{}, or take it as shown with --unknown-schema positional", doubt);
    }
    if (warnings_->is_new(doubt)) warnings_->warn(doubt);
  }
  return cell.column->labels[index];
}

Value RowReader::keep_scratch(Kind kind, std::uint64_t number) {
  constexpr std::size_t kKeptBytes = std::size_t{1} << 20;
  if (scratch_.size() >> 32 != 0) fail(ErrorKind::kUnsupported, "a value's text is longer than 4 GiB");
  const Value value = Value::of_string(kind, arena_->copy(scratch_.text()), number);
  scratch_.clear();
  scratch_.shrink_to(kKeptBytes);
  return value;
}

}  // namespace rowtap

#include "inspect/mysqlbinlog/cell_text.h"

#include <algorithm>
#include <charconv>

#include "change/value_text.h"
#include "inspect/mysqlbinlog/json_text.h"
#include "inspect/mysqlbinlog/text.h"
#include "value/mariadb_types.h"
#include "value/temporal.h"

namespace rowtap::mysqlbinlog {
namespace {

// Enough for any cell that has no length in front.
constexpr std::size_t kFixedRoom = DecimalLayout::kTextRoom;
constexpr std::uint32_t kMicrosPerSecond = 1'000'000;

// The log may not tell the sign, so a number that could be negative is given both ways.
char* write_integer(char* out, std::uint64_t bits, unsigned size) noexcept {
  const unsigned unused = 64 - 8 * size;
  const std::int64_t as_signed = static_cast<std::int64_t>(bits << unused) >> unused;
  if (as_signed >= 0) return write_number(out, bits);
  out = write_number(std::copy_n(" (", 2, write_number(out, as_signed)), bits);
  *out++ = ')';
  return out;
}

char* write_bits(char* out, std::uint64_t bits, unsigned count) noexcept {
  out = std::copy_n("b'", 2, out);
  while (count-- > 0) *out++ = static_cast<char>('0' + (bits >> count & 1));
  *out++ = '\'';
  return out;
}

char* write_float(char* out, float number) noexcept {
  constexpr std::size_t kWidth = 20;
  std::memset(out, ' ', kWidth);
  std::to_chars(out, out + kWidth, static_cast<double>(number), std::chars_format::general, 6);
  return out + kWidth;
}

char* write_pair(char* out, char separator, unsigned number) noexcept {
  *out = separator;
  return write_digits<2>(out + 1, number);
}

char* write_fraction(char* out, std::uint32_t microsecond, unsigned scale) noexcept {
  if (scale == 0) return out;
  *out = '.';
  write_digits<6>(out + 1, microsecond);
  return out + 1 + scale;
}

// Unlike a DATETIME, a DATE is printed with colons.
char* write_colon_date(char* out, const DateTime& date) noexcept {
  return write_pair(write_pair(write_digits<4>(out, date.year), ':', date.month), ':', date.day);
}

// For what is no valid time too.
char* write_clock(char* out, unsigned hours, unsigned minutes, unsigned seconds) noexcept {
  if (hours < 10) *out++ = '0';
  return write_pair(write_pair(write_number(out, hours), ':', minutes), ':', seconds);
}

// `end` is that of a text that was written one byte behind `start`.
char* enclose(char* start, char* end) noexcept {
  *start = *end = '\'';
  return end + 1;
}

}  // namespace

CellText::CellText(const MappedColumn& column, bool imitates)
    : type_(column.type),
      size_(column.size),
      scale_(column.scale),
      prefixed_(column.prefixed),
      compressed_(column.compressed),
      imitates_(imitates),
      length_(column.length),
      decimal_(type_ == FieldType::kDecimal ? DecimalLayout(column.length, column.scale) : DecimalLayout()) {}

void CellText::put_cell(Buffer& out, ByteReader& row, Buffer& scratch) const {
  if (!prefixed_) return out.commit(write_fixed(out.reserve(kFixedRoom), row));
  const Bytes cell = row.take(row.uint_le(size_));
  if (type_ == FieldType::kJson || type_ == FieldType::kTypedArray) return put_json(out, cell, scratch);
  if (!compressed_) return put_quoted(out, as_text(cell), as_text(cell).data() + cell.size() + row.remaining());
  scratch.clear();
  append_uncompressed_cell(scratch, cell, std::min<std::size_t>(length_, kMaxEventBytes));
  put_quoted(out, scratch.text());
}

char* CellText::write_fixed(char* out, ByteReader& row) const {
  using enum FieldType;
  switch (type_) {
    case kFloat:
      return write_float(out, row.read<float>());
    case kDouble:
      return std::to_chars(out, out + kFixedRoom, row.read<double>(), std::chars_format::general, 20).ptr;
    case kDecimal:
      return decimal_.write_text(out, row.take(decimal_.size()));
    case kBit:
      return write_bits(out, row.uint_be(size_), length_);
    case kSet:  // Byte by byte as it is stored, so the first member is the eighth digit.
      return write_bits(out, row.uint_be(size_), 8 * size_);
    case kEnum:
      return write_number(out, row.uint_le(size_));
    case kYear: {
      const unsigned stored = row.u8();
      return write_digits<4>(out, stored == 0 && !imitates_ ? 0 : 1900 + stored);
    }
    case kDate:
      return enclose(out, write_colon_date(out + 1, read_date(row).as_date_time()));
    case kDateTime:
      return enclose(out, write_date_time(out + 1, read_date_time(row, scale_).as_date_time(), scale_));
    case kTime:
      return enclose(out, write_time(out + 1, read_time(row, scale_).as_time(), scale_));
    case kTimestamp: {
      const auto micros = static_cast<std::uint64_t>(read_timestamp(row, scale_).as_time().count());
      return write_fraction(write_number(out, micros / kMicrosPerSecond), micros % kMicrosPerSecond, scale_);
    }
    case kOldDateTime:
      return write_date_time(out, read_old_date_time(row, 0).as_date_time(), 0);
    case kOldTimestamp:
      return write_number(out, row.u32());
    case kOldTime: {
      if (!imitates_) return enclose(out, write_time(out + 1, read_old_time(row, 0).as_time(), 0));
      const auto digits = static_cast<unsigned>(row.uint_le(size_));
      return enclose(out, write_clock(out + 1, digits / 10000, digits / 100 % 100, digits % 100));
    }
    default:
      return write_integer(out, row.uint_le(size_), size_);
  }
}

}  // namespace rowtap::mysqlbinlog

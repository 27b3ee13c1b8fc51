#include "binlog/table_map.h"

#include <algorithm>

#include "base/fail.h"
#include "base/utf8.h"

namespace rowtap {
namespace {

using Columns = std::vector<MappedColumn*>;

enum MetadataField : std::uint8_t {
  kSignedness = 1,
  kDefaultCharset = 2,
  kColumnCharsets = 3,
  kNames = 4,
  kSetLabels = 5,
  kEnumLabels = 6,
  kPrimaryKey = 8,
  kPrimaryKeyWithPrefixes = 9,
  kDefaultLabelCharset = 10,
  kLabelCharsets = 11,
  kVisibility = 12,
  kDimensions = 13,
};

std::string_view read_name(ByteReader& reader) {
  const std::string_view name = reader.length_encoded_text();
  if (!is_utf8(name)) fail(ErrorKind::kCorrupt, "a name in the table map is not UTF-8");
  return name;
}

TableMap read_table_name(ByteReader& reader) {
  TableMap map{.database = read_name(reader)};
  reader.skip(1);
  map.table = read_name(reader);
  reader.skip(1);
  return map;
}

std::uint8_t checked(unsigned value, unsigned lowest, unsigned highest) {
  if (value < lowest || value > highest) fail(ErrorKind::kCorrupt, "a column in the table map has an impossible size");
  return static_cast<std::uint8_t>(value);
}

MappedColumn fixed(FieldType type, unsigned size) { return {.type = type, .size = static_cast<std::uint8_t>(size)}; }

MappedColumn string_of(FieldType type, std::uint32_t max_bytes) {
  return {
      .type = type, .length = max_bytes, .size = static_cast<std::uint8_t>(max_bytes > 255 ? 2 : 1), .prefixed = true};
}

MappedColumn blob_of(FieldType type, unsigned prefix_bytes) {
  const std::uint8_t size = checked(prefix_bytes, 1, 4);
  return {.type = type, .length = ~std::uint32_t{0} >> (32 - 8 * size), .size = size, .prefixed = true};
}

MappedColumn temporal(FieldType type, unsigned whole_bytes, unsigned scale) {
  MappedColumn column = fixed(type, whole_bytes + (scale + 1) / 2);
  column.scale = checked(scale, 0, 6);
  return column;
}

// CHAR, ENUM and SET share one code. The first byte has the real type, and a long CHAR's two high length bits inverted.
MappedColumn read_fixed_string(ByteReader& metadata) {
  const unsigned first = metadata.u8();
  const unsigned length = ((first & 0x30U) ^ 0x30U) << 4 | metadata.u8();
  const auto type = static_cast<FieldType>(first | 0x30U);
  if (type == FieldType::kEnum) return fixed(type, checked(length, 1, 2));
  if (type == FieldType::kSet) return fixed(type, checked(length, 1, 8));
  return string_of(FieldType::kString, length);
}

// The element's type and metadata; the cells are JSON.
MappedColumn read_typed_array(ByteReader& metadata) {
  using enum FieldType;
  const auto element = metadata.read<FieldType>();
  if (element == kVarChar) metadata.skip(3);
  if (element == kDecimal) metadata.skip(2);
  if (element == kTime || element == kDateTime || element == kTimestamp) metadata.skip(1);
  return blob_of(kTypedArray, 4);
}

MappedColumn read_column(FieldType type, ByteReader& metadata) {
  using enum FieldType;
  switch (type) {
    case kTiny:
    case kYear:
      return fixed(type, 1);
    case kShort:
      return fixed(type, 2);
    case kInt24:
    case kOldTime:
      return fixed(type, 3);
    case kDate:
    case kNewDate:
      return fixed(kDate, 3);
    case kLong:
    case kOldTimestamp:
      return fixed(type, 4);
    case kLongLong:
    case kOldDateTime:
      return fixed(type, 8);
    case kFloat:
    case kDouble:
      metadata.skip(1);
      return fixed(type, type == kFloat ? 4 : 8);
    case kTime:
      return temporal(type, 3, metadata.u8());
    case kTimestamp:
      return temporal(type, 4, metadata.u8());
    case kDateTime:
      return temporal(type, 5, metadata.u8());
    case kDecimal:
      return {.type = type, .length = metadata.u8(), .scale = metadata.u8()};
    case kBit: {
      const unsigned odd_bits = metadata.u8();
      const std::uint8_t bits = checked(odd_bits + 8U * metadata.u8(), 1, 64);
      return {.type = type, .length = bits, .size = static_cast<std::uint8_t>(bitmap_bytes(bits))};
    }
    case kVarChar:
    case kVarString:
    case kCompressedVarChar:
      return string_of(kVarChar, metadata.u16());
    case kString:
    case kEnum:
    case kSet:
      return read_fixed_string(metadata);
    case kCompressedBlob:
      return blob_of(kBlob, metadata.u8());
    case kBlob:
    case kGeometry:
    case kJson:
    case kVector:
      return blob_of(type, metadata.u8());
    case kTypedArray:
      return read_typed_array(metadata);
  }
  fail(ErrorKind::kUnsupported,
       "a column has type {}, which rowtap can't read; exclude the table, or rebuild it with ALTER TABLE … FORCE if it "
       "dates from before MySQL 5.0",
       static_cast<unsigned>(type));
}

Columns columns_of(TableMap& map, std::initializer_list<FieldType> types) {
  Columns columns;
  for (MappedColumn& column : map.columns) {
    if (std::ranges::count(types, column.type) > 0) columns.push_back(&column);
  }
  return columns;
}

bool high_bit_first(Bytes bitmap, std::size_t index) { return index / 8 < bitmap.size() && bit_at(bitmap, index ^ 7U); }

void read_signedness(TableMap& map, Bytes bits) {
  using enum FieldType;
  Columns numbers = columns_of(map, {kTiny, kShort, kInt24, kLong, kLongLong, kDecimal, kFloat, kDouble, kYear});
  // Early MySQL 8.0 gave YEAR no bit. Where it has one, that bit is set.
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i]->type == kYear && !high_bit_first(bits, i)) {
      std::erase_if(numbers, [](const MappedColumn* column) { return column->type == kYear; });
      break;
    }
  }
  if (bits.size() < bitmap_bytes(numbers.size())) fail(ErrorKind::kCorrupt, "the table map lacks signedness bits");
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i]->is_unsigned = high_bit_first(bits, i);
}

Columns character_columns(TableMap& map, ServerVersion server) {
  using enum FieldType;
  return server.is_mariadb() ? columns_of(map, {kString, kVarChar, kBlob, kGeometry})
                             : columns_of(map, {kString, kVarChar, kBlob, kVector});
}

std::uint32_t read_u32_number(ByteReader& field) { return static_cast<std::uint32_t>(field.length_encoded()); }

// The commonest collation, then pairs of index and collation for the others.
void read_default_collation(const Columns& columns, ByteReader field) {
  const std::uint32_t usual = read_u32_number(field);
  for (MappedColumn* column : columns) column->collation = usual;
  while (!field.at_end()) {
    const std::uint64_t index = field.length_encoded();
    const std::uint32_t collation = read_u32_number(field);
    // An index beyond these is that of a multi-valued index's hidden column.
    if (index < columns.size()) columns[index]->collation = collation;
  }
}

void read_numbers(const Columns& columns, ByteReader field, std::uint32_t MappedColumn::*member) {
  for (MappedColumn* column : columns) column->*member = read_u32_number(field);
}

void read_labels(const Columns& columns, ByteReader field) {
  for (MappedColumn* column : columns) {
    column->labels.clear();
    for (std::uint64_t count = field.length_encoded(); count > 0; --count) {
      column->labels.push_back(field.length_encoded_text());
    }
  }
}

void read_primary_key(TableMap& map, ByteReader field, bool with_prefixes) {
  while (!field.at_end()) {
    const std::uint64_t index = field.length_encoded();
    if (index >= map.columns.size() || map.primary_key.size() >= map.columns.size()) {
      fail(ErrorKind::kCorrupt, "the table map's primary key names no column");
    }
    map.primary_key.push_back(index);
    if (with_prefixes) field.length_encoded();
  }
}

void read_metadata_field(TableMap& map, std::uint8_t kind, ByteReader field, ServerVersion server) {
  using enum FieldType;
  switch (kind) {
    case kSignedness:
      return read_signedness(map, field.rest());
    case kDefaultCharset:
      return read_default_collation(character_columns(map, server), field);
    case kColumnCharsets:
      return read_numbers(character_columns(map, server), field, &MappedColumn::collation);
    case kDefaultLabelCharset:
      return read_default_collation(columns_of(map, {kEnum, kSet}), field);
    case kLabelCharsets:
      return read_numbers(columns_of(map, {kEnum, kSet}), field, &MappedColumn::collation);
    case kSetLabels:
    case kEnumLabels:
      return read_labels(columns_of(map, {kind == kSetLabels ? kSet : kEnum}), field);
    case kPrimaryKey:
    case kPrimaryKeyWithPrefixes:
      return read_primary_key(map, field, kind == kPrimaryKeyWithPrefixes);
    case kDimensions:
      return read_numbers(columns_of(map, {kVector}), field, &MappedColumn::dimensions);
    case kNames:
      for (MappedColumn& column : map.columns) column.name = read_name(field);
      map.named = true;
      return;
    case kVisibility:
      for (std::size_t i = 0; i < map.columns.size(); ++i) map.columns[i].invisible = !high_bit_first(field.rest(), i);
      return;
    default:  // The shapes of geometries, which their cells tell too, and what later servers add.
      return;
  }
}

}  // namespace

TableMapEvent split_table_map(const Event& event, const Format& format) {
  ByteReader reader(event.body);
  const TableId table_id = read_table_id(reader, format);
  reader.skip(2);
  return {table_id, reader.rest()};
}

TableMap parse_mapped_name(Bytes description) {
  ByteReader reader(description);
  return read_table_name(reader);
}

TableMap parse_table_map(Bytes description, ServerVersion server) {
  ByteReader reader(description);
  TableMap map = read_table_name(reader);
  const Bytes types = reader.take(reader.length_encoded());
  if (types.empty() || types.size() > kMaxColumns) fail(ErrorKind::kCorrupt, "a table has {} columns", types.size());
  ByteReader metadata(reader.take(reader.length_encoded()));
  const Bytes nullable = reader.take(bitmap_bytes(types.size()));
  for (std::size_t i = 0; i < types.size(); ++i) {
    const auto type = static_cast<FieldType>(types[i]);
    MappedColumn& column = map.columns.emplace_back(read_column(type, metadata));
    column.compressed = type == FieldType::kCompressedBlob || type == FieldType::kCompressedVarChar;
    column.nullable = bit_at(nullable, i);
  }
  while (!reader.at_end()) {
    const std::uint8_t kind = reader.u8();
    read_metadata_field(map, kind, ByteReader(reader.take(reader.length_encoded())), server);
  }
  return map;
}

}  // namespace rowtap

#include "schema/key_rules.h"

#include <algorithm>

#include "schema/column_builder.h"

namespace rowtap {
namespace {

constexpr std::uint32_t kPointBytes = 25;
constexpr std::uint32_t kShapeBytes = 8;

std::uint32_t packed_bytes(const Column& column) {
  if (column.type == ColumnType::kEnum) return column.labels.size() < 256 ? 1 : 2;
  return column.labels.size() > 32 ? 8 : static_cast<std::uint32_t>((column.labels.size() + 7) / 8);
}

std::uint64_t fixed_key_bytes(const Column& column) {
  using enum ColumnType;
  const unsigned fraction = (column.scale + 1U) / 2;
  const auto digit_bytes = [](unsigned digits) { return digits / 9 * 4 + (digits % 9 + 1) / 2; };
  switch (column.type) {
    case kTinyInt:
    case kYear:
      return 1;
    case kEnum:
    case kSet:
      return packed_bytes(column);
    case kSmallInt:
      return 2;
    case kMediumInt:
    case kDate:
    case kTime:
      return 3 + fraction;
    case kDateTime:
      return 5 + fraction;
    case kBigInt:
    case kDouble:
      return 8;
    case kBit:
      return (column.length + 7) / 8;
    case kDecimal:
      return digit_bytes(column.length - column.scale) + digit_bytes(column.scale);
    case kGeometry:
      return kPointBytes;
    case kUuid:
    case kInet6:
      return 16;
    default:
      return 4 + fraction;
  }
}

}  // namespace

std::uint32_t inherited_prefix(const Column& column, Flavor flavor) {
  if (column.type == ColumnType::kGeometry) return column.declared_type == "point" ? kPointBytes : kShapeBytes;
  if (column.labels.empty() || flavor == Flavor::kMariaDb) return 0;
  const auto starts_character = [&](char c) { return column.charset == "binary" || (c & 0xc0) != 0x80; };
  std::size_t width = 0;
  for (const std::string& label : column.labels) {
    const auto characters = static_cast<std::size_t>(std::ranges::count_if(label, starts_character));
    width = column.type == ColumnType::kEnum ? std::max(width, characters) : width + characters + 1;
  }
  if (column.type == ColumnType::kSet) --width;
  const unsigned char_bytes = max_char_bytes(column, flavor);
  return width * char_bytes == packed_bytes(column) ? 0 : packed_bytes(column) / char_bytes;
}

bool needs_long_hash(const Key& key, const TableDefinition& table) {
  const std::string& engine = table.engine;
  if (table.flavor != Flavor::kMariaDb || key.kind != Key::Kind::kUnique || engine == "memory" || engine == "heap")
    return false;
  std::uint64_t bytes = 0;
  for (const KeyPart& part : key.parts) {
    const auto index = table.column_index(part.column);
    if (!index) continue;
    const Column& column = table.columns[*index];
    const bool is_shape = column.type == ColumnType::kGeometry && column.declared_type != "point";
    if (part.prefix == 0 && (is_text_or_blob(column.type) || is_shape)) return true;
    const std::uint64_t characters = part.prefix != 0 ? part.prefix : column.length;
    const bool is_string = part.prefix != 0 || is_short_string(column.type);
    bytes += is_string ? characters * max_char_bytes(column, table.flavor) : fixed_key_bytes(column);
  }
  return key.long_hash || bytes > (engine == "myisam" ? 1000U : engine == "aria" ? 2300U : 3072U);
}

KeyRank rank_by_kind(const Key& key) {
  return {.repeats = !key.is_unique(),
          .full_text = key.kind == Key::Kind::kFullText,
          .secondary = key.kind != Key::Kind::kPrimary};
}

KeyRank rank_key(const Key& key, const TableDefinition& table, const ServerVersion& server) {
  KeyRank rank = rank_by_kind(key);
  rank.long_hash = key.long_hash;
  if (rank.repeats || rank.long_hash) return rank;
  for (const KeyPart& part : key.parts) {
    const auto index = table.column_index(part.column);
    rank.is_virtual |= !server.is_mariadb() && (!index || table.traits[*index].is_virtual);
    if (!index) continue;
    const Column& column = table.columns[*index];
    rank.nullable |= column.nullable;
    rank.partial |= column.type == ColumnType::kGeometry
                        ? (server.is_mariadb() && column.declared_type == "point") ||
                              (part.prefix != 0 && part.prefix != kShapeBytes)
                        : part.prefix != 0 && (!is_text_or_blob(column.type) ||
                                               part.prefix * max_char_bytes(column, table.flavor) != column.length);
  }
  return rank;
}

}  // namespace rowtap

#include "schema/column_builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/column_types.h"
#include "charset/charset.h"
#include "schema/ascii.h"
#include "schema/label_builder.h"
#include "schema/repertoire.h"
#include "schema/token_cursor.h"

namespace rowtap {
namespace {

using enum ColumnType;

constexpr std::string_view kCompressedSuffix = " /*M!100301 COMPRESSED*/";

std::uint32_t blob_size_for(std::uint64_t bytes) {
  for (const std::uint32_t size : {kTinyBlobBytes, kBlobBytes, kMediumBlobBytes}) {
    if (bytes <= size) return size;
  }
  return kLongBlobBytes;
}

std::string_view blob_size_name(std::uint32_t bytes) {
  if (bytes == kTinyBlobBytes) return "tiny";
  if (bytes == kMediumBlobBytes) return "medium";
  return bytes == kLongBlobBytes ? "long" : "";
}

// Takes a kChar, kVarChar or kText column whose length and character set are in place.
void settle_string(Column& column, const ColumnTraits& traits, Flavor flavor) {
  const std::uint64_t bytes = std::uint64_t{column.length} * max_char_bytes(column, flavor);
  // Outside strict mode, a VARCHAR that is too long becomes TEXT.
  const std::uint32_t longest_varchar = flavor == Flavor::kMariaDb ? kBlobBytes - 3 : kBlobBytes;
  if (column.type == kVarChar && bytes > longest_varchar) {
    column.type = kText;
    column.length = blob_size_for(bytes);
  }
  const bool binary = column.charset == "binary";
  if (binary) column.charset.clear();
  if (column.type == kText) {
    column.declared_type = fmt::format("{}{}", blob_size_name(column.length), binary ? "blob" : "text");
    if (binary) column.type = kBlob;
  } else {
    column.declared_type =
        fmt::format("{}{}({})", column.type == kVarChar ? "var" : "", binary ? "binary" : "char", column.length);
    if (binary) column.type = column.type == kVarChar ? kVarBinary : kBinary;
  }
  if (traits.compressed) column.declared_type += kCompressedSuffix;
}

void add_labels(TrackedColumn& tracked, const TypeSpec& type, const StatementContext& context) {
  Column& column = tracked.column;
  const Charset* charset = Charset::named(column.charset, context.server.flavor);
  for (const Literal& literal : type.labels) {
    StoredLabel label = build_label(literal, type, charset, context);
    if (label.doubtful) tracked.doubtful_labels.push_back(column.labels.size());
    column.labels.push_back(std::move(label.text));
  }
}

std::string declare_integer(const TypeSpec& type, const ServerVersion& server) {
  struct Integer {
    std::string_view name;
    std::uint32_t signed_width, unsigned_width;
  };
  static constexpr std::array<Integer, 5> kIntegers{
      {{"tinyint", 4, 3}, {"smallint", 6, 5}, {"mediumint", 9, 8}, {"int", 11, 10}, {"bigint", 20, 20}}};
  const Integer& integer = kIntegers.at(static_cast<std::size_t>(type.type) - static_cast<std::size_t>(kTinyInt));
  std::uint32_t width = type.length.value_or(0);
  if (width == 0) width = type.is_unsigned ? integer.unsigned_width : integer.signed_width;
  const bool is_boolean = type.type == kTinyInt && width == 1 && !type.is_unsigned;
  if (server.is_mysql_from(80019) && !type.zerofill && !is_boolean) return std::string(integer.name);
  return fmt::format("{}({})", integer.name, width);
}

void build_number(Column& column, const TypeSpec& type, const ServerVersion& server) {
  if (type.type == kDecimal) {
    column.scale = static_cast<std::uint8_t>(type.scale.value_or(0));
    column.length = type.length.value_or(0) == 0 && column.scale == 0 ? 10 : type.length.value_or(0);
    column.declared_type = fmt::format("decimal({},{})", column.length, column.scale);
  } else if (type.type == kFloat || type.type == kDouble) {
    column.declared_type = type.type == kFloat ? "float" : "double";
    if (type.length && type.scale) column.declared_type += fmt::format("({},{})", *type.length, *type.scale);
  } else {
    column.declared_type = declare_integer(type, server);
  }
  column.is_unsigned = type.is_unsigned;
  if (type.is_unsigned) column.declared_type += " unsigned";
  if (type.zerofill) column.declared_type += " zerofill";
}

void build_time(Column& column, const TypeSpec& type, std::string_view name) {
  column.scale = static_cast<std::uint8_t>(type.length.value_or(0));
  column.declared_type = column.scale == 0 ? std::string(name) : fmt::format("{}({})", name, column.scale);
}

void build_sized(Column& column, std::string_view name, std::uint32_t length) {
  column.length = length;
  column.declared_type = fmt::format("{}({})", name, length);
}

std::uint32_t string_length(const Column& column, const TypeSpec& type, Flavor flavor) {
  if (type.type != kText) return type.length.value_or(1);
  if (type.max_bytes != 0) return type.max_bytes;
  if (type.length.value_or(0) == 0) return kBlobBytes;
  return blob_size_for(std::uint64_t{type.length.value_or(0)} * max_char_bytes(column, flavor));
}

void build_type(TrackedColumn& tracked, const TypeSpec& type, const std::string& charset,
                const StatementContext& context) {
  const ServerVersion& server = context.server;
  Column& column = tracked.column;
  column.type = type.type;
  switch (type.type) {
    case kChar:
    case kVarChar:
    case kText:
      column.charset = charset;
      column.length = string_length(column, type, server.flavor);
      return settle_string(column, tracked.traits, server.flavor);
    case kEnum:
    case kSet:
      column.charset = charset;
      add_labels(tracked, type, context);
      return redeclare_labels(column);
    case kTime:
      return build_time(column, type, "time");
    case kDateTime:
      return build_time(column, type, "datetime");
    case kTimestamp:
      return build_time(column, type, "timestamp");
    case kBit:
      return build_sized(column, "bit", std::max(type.length.value_or(1), 1U));
    case kVector:
      return build_sized(column, "vector", type.length.value_or(2048));
    case kYear:
      if (server.is_mysql_from(80019)) break;
      column.declared_type = type.length == 2 ? "year(2)" : "year(4)";
      return;
    case kDate:
    case kJson:
    case kGeometry:
    case kUuid:
    case kInet4:
    case kInet6:
      break;
    default:
      return build_number(column, type, server);
  }
  column.declared_type = type.name;
}

bool timestamps_are_nullable(const StatementContext& context) {
  return context.explicit_defaults_for_timestamp.value_or(context.server.is_mysql_from(80002) ||
                                                          context.server.is_mariadb_from(101000));
}

// Gives plain digits the declared scale, unless that would take rounding.
std::string with_scale(const std::string& number, std::size_t scale) {
  const std::string_view sign = number.starts_with('-') ? "-" : "";
  std::string_view whole = std::string_view(number).substr(sign.size());
  std::string fraction;
  if (const std::size_t point = whole.find('.'); point != std::string_view::npos) {
    fraction = whole.substr(point + 1);
    whole = whole.substr(0, point);
  }
  fraction.erase(fraction.find_last_not_of('0') + 1);
  if (!std::ranges::all_of(whole, is_digit) || !std::ranges::all_of(fraction, is_digit) || fraction.size() > scale) {
    return number;
  }
  whole.remove_prefix(std::min(whole.find_first_not_of('0'), whole.size()));
  fraction.resize(scale, '0');
  return fmt::format("{}{}{}{}", sign, whole.empty() ? "0" : whole, scale == 0 ? "" : ".", fraction);
}

}  // namespace

unsigned max_char_bytes(const Column& column, Flavor flavor) {
  const Charset* charset = Charset::named(column.charset, flavor);
  return charset == nullptr ? 1 : charset->max_char_bytes();
}

void redeclare_labels(Column& column) {
  constexpr std::string_view kEscaped("\0\n\r\\", 4);
  constexpr std::string_view kLetters = "0nr\\";
  std::string& text = column.declared_type;
  text = column.type == kEnum ? "enum(" : "set(";
  for (const std::string& label : column.labels) {
    text += '\'';
    for (const char c : label) {
      if (const std::size_t index = kEscaped.find(c); index != std::string_view::npos) {
        text += {'\\', kLetters[index]};
      } else {
        text.append(c == '\'' ? 2 : 1, c);
      }
    }
    text += "',";
  }
  text.back() = ')';
}

std::optional<std::string> default_text(const Column& column, const std::optional<Literal>& literal, Flavor flavor) {
  if (!literal) return std::nullopt;
  const bool is_exact_number = column.type <= kBigInt || column.type == kDecimal || column.type == kBit;
  if (literal->kind != Literal::Kind::kBytes) {
    return is_exact_number ? with_scale(literal->text, column.scale) : literal->text;
  }
  if (!is_exact_number) return client_text_to_utf8(literal->bytes, Charset::named(column.charset, flavor));
  std::uint64_t value = 0;
  for (const char byte : literal->bytes) value = value << 8U | static_cast<unsigned char>(byte);
  return with_scale(std::to_string(value), column.scale);
}

TrackedColumn build_column(const ColumnSpec& spec, const std::string& table_charset, const StatementContext& context) {
  TrackedColumn tracked{.traits = spec.traits};
  build_type(tracked, spec.type, spec.type.charset.empty() ? table_charset : spec.type.charset, context);
  Column& column = tracked.column;
  column.name = spec.name;
  column.generated = spec.generated;
  column.invisible = spec.invisible;
  column.nullable = spec.nullable.value_or(
      column.type != kTimestamp || (spec.generated && context.server.is_mariadb()) || timestamps_are_nullable(context));
  column.default_literal = default_text(column, spec.default_value, context.server.flavor);
  return tracked;
}

void convert_column(TrackedColumn& tracked, const std::string& charset, const ServerVersion& server) {
  Column& column = tracked.column;
  const bool is_text = is_text_type(column.type);
  if ((!is_text && !has_labels(column.type)) || column.charset == "binary" || column.charset == charset) return;
  const unsigned old_char_bytes = max_char_bytes(column, server.flavor);
  const Charset* old_charset = Charset::named(column.charset, server.flavor);
  column.charset = charset;
  if (is_text) {
    const std::uint64_t char_bytes = max_char_bytes(column, server.flavor);
    // MySQL 8 sizes a VARCHAR that has become too long as if its length were in bytes.
    if (column.type == kVarChar && server.is_mysql_from(80000) && column.length * char_bytes > kBlobBytes)
      column.type = kText;
    if (column.type == kText) column.length = blob_size_for(column.length / old_char_bytes * char_bytes);
    settle_string(column, tracked.traits, server.flavor);
    return;
  }
  // The servers don't convert labels: they read the same bytes in the new character set.
  const Charset* new_charset = Charset::named(charset, server.flavor);
  for (std::size_t index = 0; index < column.labels.size(); ++index) {
    if (auto label = reread(column.labels[index], old_charset, new_charset)) {
      column.labels[index] = std::move(*label);
    } else {
      tracked.doubtful_labels.push_back(index);
    }
  }
  redeclare_labels(column);
}

void doubt_rendered_labels(TrackedColumn& tracked, const ServerVersion& server) {
  const Column& column = tracked.column;
  const Charset* charset = Charset::named(column.charset, server.flavor);
  if (charset != nullptr && !charset->is_binary() && charset->max_char_bytes() < 4) return;
  for (std::size_t index = 0; index < column.labels.size(); ++index) {
    if (column.labels[index].find('?') != std::string::npos) tracked.doubtful_labels.push_back(index);
  }
}

}  // namespace rowtap

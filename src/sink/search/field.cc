#include "sink/search/field.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/column_types.h"
#include "base/words.h"
#include "change/value_text.h"
#include "charset/name_case.h"
#include "format/geometry.h"
#include "format/json_values.h"
#include "pipe/sink.h"
#include "sink/search/names.h"

namespace rowtap::search {
namespace {

struct Mapping {
  std::string_view type;
  // More members, each behind a comma.
  std::string_view options;
  std::string_view fallback;
};

// Columns of one family share a type, so that an ALTER that widens one needs no new index. Without `coerce`, a column
// that stops being an integer is refused, where it would be indexed rounded.
Mapping mapping_for(const Column& column) {
  using enum ColumnType;
  constexpr std::string_view kLenient = R"(,"ignore_malformed":true)";
  constexpr Mapping kLong{"long", R"(,"coerce":false)"};
  constexpr Mapping kUnsignedLong{"unsigned_long", {}, R"({"type":"keyword"})"};
  switch (column.type) {
    case kTinyInt:
    case kSmallInt:
    case kMediumInt:
    case kInt:
    case kYear:
      return kLong;
    case kBigInt:
      return column.is_unsigned ? kUnsignedLong : kLong;
    case kBit:
      return column.length == 64 ? kUnsignedLong : kLong;
    case kFloat:
    case kDouble:
      return {"double"};
    case kDecimal:
      return {"double", R"(,"fields":{"exact":{"type":"keyword"}})"};
    case kDate:
    case kDateTime:
    case kTimestamp:
      return {"date", R"(,"format":"strict_date_optional_time","ignore_malformed":true)"};
    case kChar:
    case kVarChar:
    case kText:
      return {"text", R"(,"fields":{"keyword":{"type":"keyword","ignore_above":256}})"};
    case kBinary:
    case kVarBinary:
    case kBlob:
      return {"binary"};
    case kJson:
      return {"object", R"(,"enabled":false)"};
    case kGeometry:
      if (column.declared_type == "point") return {"geo_point", kLenient};
      return {"geo_shape", kLenient, R"({"type":"keyword","index":false,"doc_values":false})"};
    case kVector:
      return {"float", R"(,"index":false,"doc_values":false,"ignore_malformed":true)"};
    case kInet4:
    case kInet6:
      return {"ip"};
    case kTime:
    case kEnum:
    case kSet:
    case kUuid:
      break;
  }
  return {"keyword"};
}

Field::Form form_for(ColumnType column, std::string_view type) {
  const auto is_among = [type](std::initializer_list<std::string_view> types) {
    return std::ranges::count(types, type) > 0;
  };
  if (column == ColumnType::kGeometry) return type == "binary" ? Field::Form::kPlain : Field::Form::kShape;
  // MariaDB's JSON is text.
  const bool is_text = is_text_type(column);
  const bool is_embedded = column == ColumnType::kJson
                               ? !is_among({"text", "match_only_text", "wildcard"})
                               : is_text && is_among({"object", "nested", "flattened", "flat_object"});
  return is_embedded ? Field::Form::kDocument : Field::Form::kPlain;
}

bool is_impossible_date(const Value& value) {
  if (value.kind() == Value::Kind::kTimestamp) return value.as_timestamp() == Timestamp();
  if (value.kind() != Value::Kind::kDate && value.kind() != Value::Kind::kDateTime) return false;
  const DateTime date = value.as_date_time();
  return !(std::chrono::year(date.year) / date.month / date.day).ok();
}

void append_labels(Buffer& out, const Value& set) {
  out.push_back('[');
  if (set.as_unsigned() != 0 || !set.as_text().empty()) {
    for (const std::string_view label : split_at(',', set.as_text())) {
      append_json_string(out, label);
      out.push_back(',');
    }
    out.truncate(out.size() - 1);
  }
  out.push_back(']');
}

void append_plain(Buffer& out, const Value& value) {
  using enum Value::Kind;
  switch (value.kind()) {
    case kAbsent:
    case kNull:
      return out.append("null");
    case kSigned:
    case kUnsigned:
      return append_plain_text(out, value);
    case kFloat:
      return append_json_float(out, value.as_float());
    case kDouble:
      return append_json_double(out, value.as_double());
    case kDateTime:
      out.push_back('"');
      out.commit(write_date_time(out.reserve(kScalarTextRoom), value.as_date_time(), value.scale(), 'T'));
      return out.push_back('"');
    case kDate:
    case kTime:
    case kTimestamp:
      out.push_back('"');
      append_plain_text(out, value);
      return out.push_back('"');
    case kDecimal:
    case kText:
    case kEnum:
    case kJson:
      return append_json_string(out, value.as_text());
    case kSet:
      return append_labels(out, value);
    case kBytes:
      return append_json_base64(out, value.as_bytes());
    case kVector:
      return append_json_vector(out, value.as_bytes());
  }
}

// The parser would pass over a byte-order mark, and stop at a zero byte.
bool is_json(std::string_view text) {
  return !text.starts_with('\xef') && text.find('\0') == std::string_view::npos && nlohmann::json::accept(text);
}

}  // namespace

Field Field::of(const Column& column, const Rule& rule) {
  const Mapping mapping = mapping_for(column);
  Field field{.column = column.name,
              .name = field_name(column.name),
              .type = std::string(mapping.type),
              .mapping = fmt::format(R"({{"type":"{}"{}}})", mapping.type, mapping.options),
              .fallback = std::string(mapping.fallback),
              .nulls_zero_dates = rule.nulls_zero_dates};
  for (const Override& given : rule.overrides) {
    if (lower_name(given.column) != lower_name(column.name)) continue;
    field.type = given.type;
    field.mapping = given.mapping;
    field.fallback.clear();
    field.is_configured = true;
  }
  field.form = form_for(column.type, field.type);
  Buffer name;
  append_json_string(name, field.name);
  field.lead = fmt::format(",{}:", name.text());
  return field;
}

void Field::append(Buffer& out, const Value& value) const {
  // Or SQL's NULL could not be told from JSON's.
  if (form == Form::kDocument && value.is_null()) return;
  out.append(lead);
  if (value.is_null() || (nulls_zero_dates && is_impossible_date(value))) return out.append("null");
  if (form == Form::kPlain) return append_plain(out, value);
  const std::size_t start = out.size();
  if (form == Form::kShape) {
    // As the server leaves in a column that was added as NOT NULL.
    if (value.as_bytes().empty()) return out.append("null");
    out.push_back('"');
    const std::optional<Geometry> geometry = Geometry::from_column(value.as_bytes());
    if (!geometry || !geometry->append_text(out, Geometry::Spelling::kSearch)) {
      throw Refusal{fmt::format("the column {} holds no valid geometry; map it as binary", quoted_name(column))};
    }
    return out.push_back('"');
  }
  if (value.kind() != Value::Kind::kJson && !is_json(value.as_text())) {
    throw Refusal{fmt::format("the column {} is mapped as {}, but holds no valid JSON", quoted_name(column), type)};
  }
  out.append(value.as_text());
  // A bulk request has one document a line. In valid JSON these stand only between tokens.
  std::replace_if(
      out.data() + start, out.data() + out.size(), [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
}

}  // namespace rowtap::search

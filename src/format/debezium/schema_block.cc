#include "format/debezium/schema_block.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "format/json_values.h"

namespace rowtap::debezium {
namespace {

std::string quoted(std::string_view text) {
  Buffer out;
  append_json_string(out, text);
  return std::string(out.text());
}

// All but the first three are JSON, and left out if empty.
struct Node {
  std::string_view type;
  std::string name;
  int version = 1;
  std::string parameters;
  std::string parts;
  std::string doc;
  std::string default_value;
  bool optional = false;

  [[nodiscard]] std::string text(std::string_view field = {}) const {
    std::string all =
        fmt::format(R"({{"type":"{}"{}{},"optional":{})", type, parts.empty() ? "" : ",", parts, optional);
    if (!name.empty()) all += R"(,"name":)" + quoted(name);
    if (!name.empty() && version != 0) all += fmt::format(R"(,"version":{})", version);
    if (!doc.empty()) all += R"(,"doc":)" + doc;
    if (!parameters.empty()) all += R"(,"parameters":{)" + parameters + "}";
    if (!default_value.empty()) all += R"(,"default":)" + default_value;
    if (!field.empty()) all += R"(,"field":)" + quoted(field);
    return all + "}";
  }
};

std::string needed(std::string_view type, std::string_view field = {}) { return Node{type}.text(field); }

std::string optional(std::string_view type, std::string_view field) {
  return Node{.type = type, .optional = true}.text(field);
}

Node structure(std::string name, int version, bool is_optional, const std::vector<std::string>& fields) {
  return {.type = "struct",
          .name = std::move(name),
          .version = version,
          .parts = fmt::format(R"("fields":[{}])", fmt::join(fields, ",")),
          .optional = is_optional};
}

Node logical(std::string_view type, std::string_view name, std::string parameters = {}) {
  return {.type = type, .name = "io.debezium." + std::string(name), .parameters = std::move(parameters)};
}

std::string allowed(const std::vector<std::string>& labels) {
  std::string list;
  for (const std::string& label : labels) {
    if (&label != labels.data()) list += ',';
    for (const char letter : label) {
      if (letter == ',' || letter == '\\') list += '\\';
      list += letter;
    }
  }
  return R"("allowed":)" + quoted(list);
}

Node decimal(const Column& column) {
  constexpr std::uint32_t kBigIntDigits = 20;
  return {.type = "bytes",
          .name = "org.apache.kafka.connect.data.Decimal",
          .parameters = fmt::format(R"("scale":"{}","connect.decimal.precision":"{}")", column.scale,
                                    column.type == ColumnType::kDecimal ? column.length : kBigIntDigits)};
}

Node point() {
  Node node =
      structure("io.debezium.data.geometry.Point", 1, false,
                {needed("double", "x"), needed("double", "y"), optional("bytes", "wkb"), optional("int32", "srid")});
  node.doc = quoted("Geometry (POINT)");
  return node;
}

Node geometry() {
  const Node extensions{
      .type = "map", .parts = fmt::format(R"("keys":{0},"values":{0})", needed("string")), .optional = true};
  Node node = structure("io.debezium.data.geometry.Geometry", 2, true,
                        {needed("bytes", "wkb"), optional("int32", "srid"), extensions.text("extensions")});
  node.doc = quoted("Geometry");
  return node;
}

Node plain_node(const Column& column) {
  using enum ColumnType;
  switch (column.type) {
    case kTinyInt:
      return {column.is_unsigned ? "int16" : "int8"};
    case kSmallInt:
      return {column.is_unsigned ? "int32" : "int16"};
    case kMediumInt:
      return {"int32"};
    case kInt:
      return {column.is_unsigned ? "int64" : "int32"};
    case kBigInt:
      return {"int64"};
    case kYear:
      return logical("int32", "time.Year");
    case kFloat:
      return {"float"};
    case kDouble:
      return {"double"};
    case kTime:
      return logical("int64", "time.MicroTime");
    case kBinary:
    case kVarBinary:
    case kBlob:
      return {"bytes"};
    case kEnum:
      return logical("string", "data.Enum", allowed(column.labels));
    case kSet:
      return logical("string", "data.EnumSet", allowed(column.labels));
    case kJson:
      return logical("string", "data.Json");
    case kVector:
      return {.type = "array", .name = "io.debezium.data.FloatVector", .parts = R"("items":)" + needed("float")};
    default:
      return {"string"};
  }
}

Node node_of(const Column& column, Encoding encoding) {
  switch (encoding) {
    case Encoding::kPlain:
      break;
    case Encoding::kDouble:
      return {"double"};
    case Encoding::kUnscaled:
      return decimal(column);
    case Encoding::kBoolean:
      return {"boolean"};
    case Encoding::kBits:
      return logical("bytes", "data.Bits", fmt::format(R"("length":"{}")", column.length));
    case Encoding::kDays:
      return logical("int32", "time.Date");
    case Encoding::kMilliseconds:
      return logical("int64", "time.Timestamp");
    case Encoding::kMicroseconds:
      return logical("int64", "time.MicroTimestamp");
    case Encoding::kZoned:
      return logical("string", "time.ZonedTimestamp");
    case Encoding::kPoint:
      return point();
    case Encoding::kGeometry:
      return geometry();
  }
  return plain_node(column);
}

std::string column_text(const Column& column, const Field& field) {
  Node node = node_of(column, field.encoding);
  node.optional |= column.nullable;
  node.default_value = field.default_value;
  return node.text(column.name);
}

std::string source_text() {
  Node snapshot = logical("string", "data.Enum",
                          allowed({"true", "first", "first_in_data_collection", "last_in_data_collection", "last",
                                   "false", "incremental"}));
  snapshot.optional = true;
  snapshot.default_value = quoted("false");
  return structure("io.debezium.connector.mysql.Source", 1, false,
                   {needed("string", "version"), needed("string", "connector"), needed("string", "name"),
                    needed("int64", "ts_ms"), snapshot.text("snapshot"), needed("string", "db"),
                    optional("string", "sequence"), optional("int64", "ts_us"), optional("int64", "ts_ns"),
                    optional("string", "table"), needed("int64", "server_id"), optional("string", "gtid"),
                    needed("string", "file"), needed("int64", "pos"), needed("int32", "row"),
                    optional("int64", "thread"), optional("string", "query")})
      .text("source");
}

std::string transaction_text() {
  return structure("event.block", 1, true,
                   {needed("string", "id"), needed("int64", "total_order"), needed("int64", "data_collection_order")})
      .text("transaction");
}

// Debezium's name for the table's topic, which has an underscore for each character that Kafka refuses.
std::string topic_of(std::string_view server_name, const Table& table) {
  constexpr std::size_t kMostCharacters = 249;
  std::string topic;
  for (const char byte : fmt::format("{}.{}.{}", server_name, table.database, table.name)) {
    const bool is_letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
    const bool is_legal = is_letter || (byte >= '0' && byte <= '9') || byte == '.' || byte == '-';
    if ((byte & 0xc0) != 0x80) topic += is_legal ? byte : '_';
  }
  return topic.substr(0, kMostCharacters);
}

std::string opening(const Node& schema) { return R"({"schema":)" + schema.text() + R"(,"payload":)"; }

}  // namespace

std::string key_opening(std::string_view server_name, const Table& table, std::span<const Field> fields) {
  std::vector<std::string> members;
  members.reserve(table.primary_key.size());
  for (const std::size_t index : table.primary_key) {
    // Whether a default is known depends on where the table was learned, and a row must have one key.
    Field field = fields[index];
    field.default_value = {};
    members.push_back(column_text(table.columns[index], field));
  }
  return opening(structure(topic_of(server_name, table) + ".Key", 0, false, members));
}

std::string value_opening(std::string_view server_name, const Table& table, std::span<const Field> fields) {
  std::vector<std::string> members(fields.size());
  std::ranges::transform(table.columns, fields, members.begin(), column_text);
  const std::string topic = topic_of(server_name, table);
  const Node row = structure(topic + ".Value", 0, true, members);
  return opening(
      structure(topic + ".Envelope", 2, false,
                {row.text("before"), row.text("after"), source_text(), transaction_text(), needed("string", "op"),
                 optional("int64", "ts_ms"), optional("int64", "ts_us"), optional("int64", "ts_ns")}));
}

}  // namespace rowtap::debezium

#include "rowtap/message_writer.h"

#include <gtest/gtest.h>

#include <array>
#include <nlohmann/json.hpp>
#include <random>

namespace rowtap {
namespace {

using namespace std::string_literals;
using Kind = Value::Kind;
using Json = nlohmann::json;

const Transaction kTransaction = {.id = "0-1-23", .file = "binlog.000007", .offset = 1180};

Json message_of(const FormatOptions& options, const Column& column, const Value& value) {
  const Table table{.columns = {column}};
  MessageWriter writer(options);
  writer.append({.transaction = &kTransaction, .table = &table, .after = {&value, 1}});
  return Json::parse(writer.text());
}

TEST(MessageWriter, GivesEachPartOfAKeyChangeItsOwnKeyAndRow) {
  const Table table{.columns = {{.name = "note", .type = ColumnType::kText}, {.name = "id"}}, .primary_key = {1}};
  // Long enough to move the buffer between the messages.
  const std::string note(1 << 20, 'x');
  const std::array before{Value::of_string(Kind::kText, "short"), Value::of_signed(1)};
  const std::array after{Value::of_string(Kind::kText, note), Value::of_signed(2)};
  MessageWriter writer({.format = OutputFormat::kDebezium});
  const auto messages = writer.messages({.operation = Operation::kUpdate,
                                         .transaction = &kTransaction,
                                         .table = &table,
                                         .before = before,
                                         .after = after});

  Json seen;
  for (const Message& message : messages) {
    seen.push_back({message.key, message.row[1].as_signed(), message.header_name, message.header_value,
                    message.value.empty() ? Json() : Json::parse(message.value)["op"]});
  }
  EXPECT_EQ(seen, Json({{R"({"id":1})", 1, "__debezium.newkey", R"({"id":2})", "d"},
                        {R"({"id":1})", 1, "__debezium.newkey", R"({"id":2})", nullptr},
                        {R"({"id":2})", 2, "__debezium.oldkey", R"({"id":1})", "c"}}));
}

// By the OpenGIS specification: an SRID, then a collection of a big-endian point and a little-endian line.
const std::string kCollection = "\0\0\0\0\1\7\0\0\0\2\0\0\0"s + "\0\0\0\0\1\x3f\xf8\0\0\0\0\0\0\xc0\0\0\0\0\0\0\0"s +
                                "\1\2\0\0\0\1\0\0\0"s + std::string(16, '\0');

Json maxwell_shape(std::string_view bytes) {
  return message_of({.format = OutputFormat::kMaxwell}, {.name = "v", .type = ColumnType::kGeometry},
                    Value::of_string(Kind::kBytes, bytes))["data"]["v"];
}

TEST(MessageWriter, ReadsWkbOfBothByteOrdersAndNoneThatIsCutOrTooDeep) {
  EXPECT_EQ(maxwell_shape(kCollection), "GEOMETRYCOLLECTION (POINT (1.5 -2), LINESTRING (0 0))");
  EXPECT_EQ(maxwell_shape(kCollection + "x"), nullptr);
  for (std::size_t size = 0; size < kCollection.size(); ++size) {
    EXPECT_EQ(maxwell_shape(kCollection.substr(0, size)), nullptr) << size;
  }
  std::string deep(4, '\0');
  for (int i = 0; i < 100'000; ++i) deep += "\1\7\0\0\0\1\0\0\0"s;
  EXPECT_EQ(maxwell_shape(deep + kCollection.substr(4)), nullptr);
}

TEST(MessageWriter, WritesJsonForAnyDamagedGeometry) {
  for (std::size_t at = 0; at < kCollection.size(); ++at) {
    for (const char byte : "\1\3\4\6\x7f\xff"s) {
      std::string damaged = kCollection;
      damaged[at] = byte;
      const Json shape = maxwell_shape(damaged);
      EXPECT_TRUE(shape.is_null() || shape.is_string());
    }
  }
}

// DDL in the log may spell a default in any way that the server converts.
TEST(MessageWriter, GivesADefaultOfTheSchemasTypeOrNone) {
  const std::array<std::string, 8> seeds{
      "2024-02-29 12:00:01.12", "-838:59:59.5", "-12.50", "1e308", "a,b", "inf", "18446744073709551615", "0"};
  constexpr std::string_view kLetters = "0123456789-:. e,\"";
  std::mt19937 random(1);  // NOLINT(cert-msc51-cpp, cert-msc32-c): a test must repeat.
  for (int round = 0; round < 600; ++round) {
    std::string text = seeds.at(random() % seeds.size());
    if (random() % 2 == 0) text[random() % text.size()] = kLetters[random() % kLetters.size()];
    if (random() % 2 == 0) text.resize(random() % text.size());
    const Column column{.name = "v",
                        .type = static_cast<ColumnType>(random() % (static_cast<unsigned>(ColumnType::kInet6) + 1)),
                        .length = 10,
                        .scale = 2,
                        .labels = {"a", "b"},
                        .default_literal = text};
    const Json field = message_of({.format = OutputFormat::kDebezium, .schema_block = true}, column,
                                  Value::null())["schema"]["fields"][0]["fields"][0];
    if (!field.contains("default")) continue;
    EXPECT_EQ(field["default"].is_string(), field["type"] == "string" || field["type"] == "bytes") << text << field;
  }
}

}  // namespace
}  // namespace rowtap

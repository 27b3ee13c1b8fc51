#include "rowtap/json_writer.h"

#include <gtest/gtest.h>

#include <array>
#include <limits>
#include <random>

namespace rowtap {
namespace {

using namespace std::chrono_literals;
using Kind = Value::Kind;

const Transaction kTransaction = {.id = "0-1-23",
                                  .file = "binlog.000007",
                                  .offset = 1180,
                                  .commit_time = Timestamp(1'772'357'400'120'000us),
                                  .has_microseconds = true};

std::string line_of(const Change& change) {
  JsonWriter lines;
  lines.append(change);
  return std::string(lines.text());
}

std::string json_of(const Value& value, bool schema_known = true) {
  const Table table{.columns = {{.name = "v"}}, .schema_known = schema_known};
  const std::string line = line_of({.transaction = &kTransaction, .table = &table, .after = {&value, 1}});
  const std::size_t start = line.find(R"("after":{)") + 9;
  return line.substr(start, line.size() - 3 - start);
}

TEST(JsonWriter, WritesTheDocumentedEvent) {
  const Table table{
      .database = "shop", .name = "orders", .columns = {{.name = "id"}, {.name = "total"}}, .primary_key = {0}};
  const std::array before{Value::of_signed(7), Value::of_string(Kind::kDecimal, "19.90")};
  const std::array after{Value(), Value::of_string(Kind::kDecimal, "24.90")};
  EXPECT_EQ(
      line_of({.operation = Operation::kUpdate,
               .last = true,
               .transaction = &kTransaction,
               .table = &table,
               .before = before,
               .after = after}),
      R"({"op":"update","db":"shop","table":"orders","pk":["id"],"ts":"2026-03-01T09:30:00.120000Z","tx":"0-1-23",)"
      R"("seq":0,"last":true,"pos":"binlog.000007:1180","before":{"id":7,"total":"19.90"},"after":{"total":"24.90"}})"
      "\n");
}

TEST(JsonWriter, WritesARename) {
  EXPECT_EQ(line_of({.operation = Operation::kDdl,
                     .seq = 1,
                     .transaction = &kTransaction,
                     .database = "a",
                     .table_name = "b\"",
                     .new_database = "c",
                     .new_table_name = "d",
                     .sql = "RENAME\n"}),
            R"({"op":"ddl","db":"a","table":"b\"","new_db":"c","new_table":"d","ts":"2026-03-01T09:30:00.120000Z",)"
            R"("tx":"0-1-23","seq":1,"pos":"binlog.000007:1180","sql":"RENAME\n"})"
            "\n");
}

TEST(JsonWriter, WritesEachKindOfValue) {
  const std::vector<std::pair<Value, std::string>> cases = {
      {Value(), ""},
      {Value::null(), R"("v":null)"},
      {Value::of_signed(std::numeric_limits<std::int64_t>::min()), R"("v":-9223372036854775808)"},
      {Value::of_unsigned(~std::uint64_t{0}), R"("v":18446744073709551615)"},
      {Value::of_float(0.1F), R"("v":0.1)"},
      {Value::of_double(0.1 + 0.2), R"("v":0.30000000000000004)"},
      {Value::of_date_time(Kind::kDate, {}, 0), R"("v":"0000-00-00")"},
      {Value::of_date_time(Kind::kDateTime, {2024, 2, 29, 12, 0, 0, 120'000}, 3), R"("v":"2024-02-29 12:00:00.120")"},
      {Value::of_time(-(838h + 59min + 59s), 0), R"("v":"-838:59:59")"},
      {Value::of_time(-100ms, 1), R"("v":"-00:00:00.1")"},
      {Value::of_timestamp({}, 3), R"("v":"0000-00-00T00:00:00.000Z")"},
      {Value::of_string(Kind::kBytes, "\xfb\xff"), R"("v":"+/8=")"},
      {Value::of_string(Kind::kVector, {"\0\0\x20\xc0\0\0\xc0\x7f\0\0\x80\xff", 12}),
       R"("v":[-2.5,"NaN","-Infinity"])"},
  };
  for (const auto& [value, json] : cases) EXPECT_EQ(json_of(value), json);
  EXPECT_EQ(json_of(Value::of_string(Kind::kBytes, "\xfb\xff"), false), R"("v":{"base64":"+/8="})");
}

TEST(JsonWriter, WritesIntegersOfEveryLength) {
  std::mt19937_64 random(1);
  std::vector<std::uint64_t> numbers;
  for (std::uint64_t power = 1; numbers.size() < 40; power *= 10) numbers.insert(numbers.end(), {power - 1, power});
  for (int i = 0; i < 5000; ++i) numbers.push_back(random() >> (i % 64));
  for (const std::uint64_t number : numbers) {
    const auto negated = static_cast<std::int64_t>(0 - number);
    ASSERT_EQ(json_of(Value::of_unsigned(number)), R"("v":)" + std::to_string(number));
    ASSERT_EQ(json_of(Value::of_signed(negated)), R"("v":)" + std::to_string(negated));
  }
}

TEST(JsonWriter, EscapesTextOfAnyLength) {
  std::string text;
  std::string json = R"("v":")";
  for (int i = 0; i < 50'000; ++i) {
    text += "雪\"";
    json += "雪\\\"";
  }
  EXPECT_TRUE(json_of(Value::of_string(Kind::kText, text)) == json + '"');
}

}  // namespace
}  // namespace rowtap

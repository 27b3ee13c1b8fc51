#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "base/fail.h"
#include "support/hex.h"
#include "value/json_binary.h"
#include "value/json_path.h"

namespace rowtap {
namespace {

// MySQL 8.4's bytes for {"a": 1, "bb": [10, 20, "thirty"], "é": {"": 0, "q\"\n\u0001.": 1}, "pad": "pp…"}.
std::string before() {
  return from_hex(
             "000400900020000100210002002300020025000300050100022800003c000c5300616262c3a970616403001400050a000514000c0"
             "d"
             "000674686972747902001700120000001200050005000005010071220a012e3c") +
         std::string(60, 'p');
}

std::string edited(std::string_view edits) {
  Buffer out;
  append_edited_json_text(out, as_bytes(before()), as_bytes(edits), {Flavor::kMySql, 80402});
  return std::string(out.text());
}

TEST(JsonEdits, GiveWhatSelectShows) {
  // The edits that MySQL 8.4 logged, and the parts of the text that it then showed.
  struct Case {
    std::string_view sql, hex;
    std::string_view front = R"("a": 1)";
    std::string_view array = R"(10, 20, "thirty")";
    std::string_view object = R"("": 0, "q\"\n\u0001.": 1)";
    std::string_view back;
  };
  for (const Case& c : std::initializer_list<Case>{
           {.sql = "no change"},
           {"SET $.a", "0003242e61080c066c6f6e676572", R"("a": "longer")"},
           {"REPLACE $.a, $.bb[1], $.a", "0003242e610305f9ff0007242e62625b315d0204000003242e61020401", R"("a": true)",
            R"(10, null, "thirty")"},
           {.sql = "REMOVE $.bb[0] twice", .hex = "0207242e62625b305d0207242e62625b305d", .array = R"("thirty")"},
           {.sql = "SET $.bb[last], $.bb[last-2]",
           .hex = "000a242e62625b6c6173745d070ff60403028132000c242e62625b6c6173742d325d090b0000000000000040",
           .array = "2.0, 20, 1.50"},
           {.sql = "SET $.z, $.aa, $.aaaa",
           .hex = "0103242e7a030501000104242e6161030502000106242e6161616103050300",
           .front = R"("a": 1, "z": 1, "aa": 2)",
           .back = R"(, "aaaa": 3)"},
           {.sql = "SET $.bb[9]", .hex = "0107242e62625b395d03050400", .array = R"(10, 20, "thirty", 4)"},
           {.sql = "SET $.bb[last-9]",
           .hex = "010c242e62625b6c6173742d395d03050400",
           .array = R"(4, 10, 20, "thirty")"},
           {.sql = "SET and REMOVE quoted keys",
           .hex = "0007242ec3a92e2222030505000213242ec3a92e22715c225c6e5c75303030312e22",
           .object = R"("": 5)"},
           {"SET $.n, $.n[0], $.n[1]", "0103242e6e0802010007000501000006242e6e5b305d030502000106242e6e5b315d03050300",
            R"("a": 1, "n": [2, 3])"},
       }) {
    EXPECT_EQ(edited(from_hex(c.hex)), fmt::format(R"({{{}, "bb": [{}], "é": {{{}}}, "pad": "{}"{}}})", c.front,
                                                   c.array, c.object, std::string(60, 'p'), c.back))
        << c.sql;
  }
}

enum Operation : char { kReplace, kInsert, kRemove };

std::string edit(Operation operation, std::string_view path) {
  const std::string head = std::string{operation, static_cast<char>(path.size())}.append(path);
  return operation == kRemove ? head : head + "\x02\x04\x01";
}

TEST(JsonEdits, MustFitTheDocument) {
  for (const std::string& edits :
       {edit(kReplace, "$"), edit(kRemove, "$"), edit(kReplace, "$.b"), edit(kRemove, "$.b"), edit(kInsert, "$.a"),
        edit(kInsert, "$.b.c"), edit(kInsert, "$.a.c"), edit(kReplace, "$.a[0]"), edit(kReplace, "$[0]"),
        edit(kInsert, "$.bb.c"), edit(kReplace, "$.bb[3]"), edit(kRemove, "$.bb[last-3]"),
        edit(kRemove, "$.a") + edit(kRemove, "$.a")}) {
    EXPECT_THAT([&] { edited(edits); }, testing::ThrowsMessage<Error>(testing::HasSubstr("does not fit"))) << edits;
  }
}

TEST(JsonEdits, MustBeWhole) {
  const std::string whole = edit(kReplace, "$.a");
  for (std::size_t size = 1; size < whole.size(); ++size) EXPECT_THROW(edited(whole.substr(0, size)), Error) << size;
  EXPECT_THROW(edited('\x03' + whole.substr(1)), Error);
}

TEST(JsonPath, ReadsEachKindOfLeg) {
  using Kind = JsonPathLeg::Kind;
  const std::vector<JsonPathLeg> expected = {{.key = "last"},
                                             {.kind = Kind::kIndex, .index = 4294967295},
                                             {.key = "a.b[\\\t\x1f"},
                                             {.kind = Kind::kIndexFromLast},
                                             {.kind = Kind::kIndexFromLast, .index = 2},
                                             {.key = "$雪"}};
  EXPECT_EQ(parse_json_path(R"($.last[4294967295]."a.b[\\\t\u001f"[last][last-2].$雪)"), expected);
}

TEST(JsonPath, RefusesWhatNoServerLogs) {
  for (const char* path :
       {"",        "a",        "$a",        "$.",          "$..a",          "$.*",      "$**.a",
        "$[*]",    "$[]",      "$[1",       "$[-1]",       "$[1 to 2]",     "$[last-]", "$[4294967296]",
        R"($."a)", R"($."a\)", R"($."\q")", R"($."\u12")", R"($."\ud800")", R"($."a"b)"}) {
    EXPECT_THROW(parse_json_path(path), Error) << path;
  }
}

}  // namespace
}  // namespace rowtap

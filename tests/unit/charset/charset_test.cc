// What needs no server. tests/blackbox/test_charsets.py compares every code with the servers.

#include "charset/charset.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <future>
#include <vector>

#include "base/utf8.h"
#include "charset/code_table.h"
#include "charset/name_case.h"
#include "rowtap/error.h"
#include "support/hex.h"

namespace rowtap {
namespace {

const Charset& mysql_set(std::string_view name) { return *Charset::named(name, Flavor::kMySql); }

// The output has exactly the promised room, so that AddressSanitizer sees one byte too many.
std::pair<std::string, bool> convert(std::string_view charset, std::string_view text) {
  std::vector<char> out(Charset::utf8_room(text.size()));
  const auto [end, well_formed] = mysql_set(charset).write_utf8(out.data(), text);
  return {std::string(out.data(), end), well_formed};
}

struct Case {
  std::string_view charset, hex, utf8;
};

TEST(Charset, ConvertsTextOfMixedWidths) {
  for (const Case& c : std::initializer_list<Case>{
           {"latin1", "80 35 20 e9 81", "€5 é\u0081"},
           {"ascii", "61 e9", "a?"},
           {"swe7", "7b 61", "äa"},
           {"gbk", "c9bd 61 815c 5c", "山a乗\\"},
           {"gbk", "a140 61", "?a"},  // Well-formed, but no character.
           {"sjis", "955c b6 5c 7e", "表ｶ\\~"},
           {"ujis", "8fb0a1 8eb1 bbb3 61", "丂ｱ山a"},
           {"gb18030", "81308938 39 c7e7 90308130 e3329a35", "ß9晴\U00010000\U0010ffff"},
           {"ucs2", "feff 0041 96ea", "\ufeffA雪"},
           {"utf16", "0061 d83ddc19", "a🐙"},
           {"utf16le", "6100 3dd819dc", "a🐙"},
           {"utf32", "00000061 0001f419", "a🐙"},
           {"binary", "c3a9", "é"},
           {"utf8mb4", "", ""},
       }) {
    EXPECT_THAT(convert(c.charset, from_hex(c.hex)), testing::Pair(c.utf8, true)) << c.charset << ' ' << c.hex;
  }
}

TEST(Charset, MarksWhatUtf8CannotStandFor) {
  for (const Case& c : std::initializer_list<Case>{
           {"utf8mb4", "61 eda080 62", "a?b"},
           {"utf8mb3", "c080 e99b", "????"},
           {"binary", "ff c3a9", "?é"},
           {"gbk", "81 27 c9bd c9", "?'山?"},  // The quote is not swallowed.
           {"gb18030", "81 30 81", "?0?"},
           {"ucs2", "d83d dc19", "??"},
           {"utf16", "d83d 0061 dc19 00", "?a??"},
           {"utf32", "00110000 0000d800 0000", "???"},
       }) {
    EXPECT_THAT(convert(c.charset, from_hex(c.hex)), testing::Pair(c.utf8, false)) << c.charset << ' ' << c.hex;
  }
}

TEST(Charset, MakesValidUtf8OfAnyBytes) {
  EXPECT_TRUE(rc::check([](const std::vector<char>& bytes) {
    const std::string_view text(bytes.data(), bytes.size());
    for (const char* name : {"binary", "utf8mb3", "ucs2", "utf16", "utf16le", "utf32", "latin1", "tis620", "big5",
                             "cp932", "euckr", "eucjpms", "gb2312", "gb18030"}) {
      RC_ASSERT(is_utf8(convert(name, text).first));
      if (!text.empty()) RC_ASSERT(mysql_set(name).char_bytes(text) - 1 < text.size());
    }
  }));
}

TEST(Charset, KnowsWhichSetsKeepAscii) {
  for (const char* name : {"binary", "utf8", "latin1", "sjis"}) EXPECT_TRUE(mysql_set(name).keeps_ascii()) << name;
  for (const char* name : {"swe7", "ucs2", "utf16le", "utf32"}) EXPECT_FALSE(mysql_set(name).keeps_ascii()) << name;
  EXPECT_TRUE(Charset::of_collation("latin2_czech_cs", Flavor::kMySql)->keeps_ascii());
  EXPECT_FALSE(Charset::of_collation("latin2_czech_cs", Flavor::kMariaDb)->keeps_ascii());
}

TEST(Charset, GivesNullForWhatNamesNoSet) {
  EXPECT_EQ(Charset::named("", Flavor::kMySql), nullptr);
  EXPECT_EQ(Charset::named("gb18030", Flavor::kMariaDb), nullptr);
  for (const char* name : {"uca1400_ai_ci", "default", "utf8mb4", "_bin", ""}) {
    EXPECT_EQ(Charset::of_collation(name, Flavor::kMariaDb), nullptr) << name;
  }
  for (const std::uint32_t id : {0U, 17U, 1024U, 4096U, ~0U}) {
    EXPECT_EQ(Charset::of_collation(id, Flavor::kMariaDb), nullptr) << id;
  }
  EXPECT_EQ(Charset::of_collation(2304, Flavor::kMySql), nullptr);
}

TEST(Charset, MayBeFirstUsedByManyThreadsAtOnce) {
  std::vector<std::future<std::string>> results(4);
  for (auto& result : results) {
    result = std::async(std::launch::async, [] { return mysql_set("cp1251").to_utf8("\xa8\xe6"); });
  }
  for (auto& result : results) EXPECT_EQ(result.get(), "Ёж");
}

TEST(CodeTable, NamesTheMissingIconvModule) {
  EXPECT_THAT([] { return CodeTable("gbk", {.iconv_name = "NO-SUCH-MODULE"}); },
              testing::ThrowsMessage<Error>(testing::ContainsRegex("set gbk .* NO-SUCH-MODULE; install")));
}

TEST(NameCase, FoldsWholeNames) {
  EXPECT_EQ(lower_name("ÄB_İ雪Ж🐙\xff"), "äb_i雪ж🐙\xff");
  EXPECT_EQ(general_ci_key("Résumé_ß"), general_ci_key("RESUME_s"));
  EXPECT_NE(general_ci_key("a "), general_ci_key("a"));  // The servers tell these savepoints apart.
}

}  // namespace
}  // namespace rowtap

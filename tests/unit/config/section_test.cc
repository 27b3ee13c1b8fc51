#include "config/section.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "rowtap/server_address.h"
#include "support/refusal.h"

namespace rowtap {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Pair;

Section parse(const std::string& toml) { return Section::from_text(toml, "a.toml"); }

std::string expanded(const std::string& text) { return parse("v = '" + text + "'").required_text("v"); }

TEST(Section, ReadsFilesFromWindows) {
  Section root = parse(
      "\xef\xbb\xbf"
      "a = 'x'\r\n\r\nb = '''\r\none\r\ntwo'''\r\nc = 1\r\n");
  EXPECT_EQ(root.text("a"), "x");
  EXPECT_EQ(root.text("b"), "one\ntwo");
  EXPECT_EQ(root.origin("c").text, "a.toml:6: c");
}

TEST(Section, ExplainsBadSyntaxWithoutQuotingValues) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {std::string("\xff\xfe"
                   "a\0=\0",
                   6),
       "UTF-16"},
      {std::string("a\0=\0", 4), "UTF-16"},
      {"a = 1\n# caf\xe9\n", "a.toml:2: this line is not UTF-8"},
      {"a = 1\nb = QQQ", "a.toml:2: not valid TOML at column 5: the value is missing or malformed"},
      {"b = tQQQ", "straight quotes"},
      {"b = 12QQQ", "straight quotes"},
      {"b = “QQQ”", "straight quotes"},
      {"b = \"x\"QQQ\"", "expected a comment or whitespace"},
      {"b = \"QQQ\nc = 1", "a.toml:1: not valid TOML at column 9: a string is not closed"},
      {"b = \"C:\\QQQ\"", "backslash"},
      {"[t]\n[u]\n[t]", "a.toml:3: not valid TOML at column 1: cannot redefine existing table 't'"},
      {"a = 1\rb = 'QQQ'\r", "end in LF or CRLF"},
      {"```toml\nb = 'QQQ'\n```", "remove the ``` lines"},
      {"b\u00a0= 'QQQ'", "no-break space"},
      {"b = 'QQQ'\nb = 'QQQ'", "only once"},
  };
  for (const auto& c : cases) {
    const std::string refusal = refusal_of([&] { parse(c.first); });
    EXPECT_THAT(refusal, HasSubstr(c.second));
    EXPECT_THAT(refusal, Not(HasSubstr("Q")));
  }
}

TEST(Section, NamesWhatIsNoFile) {
  EXPECT_THAT(refusal_of([] { Section::from_file(ROWTAP_TEST_DATA); }), HasSubstr("is a directory"));
  EXPECT_THAT(refusal_of([] { Section::from_file(ROWTAP_TEST_DATA "/none"); }, ErrorKind::kIo), HasSubstr("/none"));
}

TEST(Section, ReplacesVariables) {
  ::setenv("ROWTAP_A", "one ${two}", 1);
  ::setenv("ROWTAP_EMPTY", "", 1);
  EXPECT_EQ(expanded("<${ROWTAP_A}${ROWTAP_EMPTY}>"), "<one ${two}>");
  EXPECT_EQ(expanded("${ROWTAP_UNSET:-a:b} ${ROWTAP_EMPTY:-c}${ROWTAP_UNSET:-}"), "a:b c");
  EXPECT_EQ(expanded("$${ROWTAP_A} $$ $x {y}"), "${ROWTAP_A} $$ $x {y}");
  EXPECT_THAT(refusal_of([] { expanded("${ROWTAP_UNSET}"); }),
              HasSubstr("a.toml:1: v: the environment variable ROWTAP_UNSET is not set"));
  for (const char* text : {"${", "${}", "${A B}", "${A-b}", "${A:-${B}}"}) {
    EXPECT_THAT(refusal_of([&] { expanded(text); }), HasSubstr("a variable is written")) << text;
  }
}

TEST(Section, KeepsAPasswordWholeInAUrl) {
  const std::string secret = "p@:/#?=%41 &é";
  ::setenv("ROWTAP_SECRET", secret.c_str(), 1);
  ::setenv("ROWTAP_HOST", "db1:3307", 1);
  ::setenv("ROWTAP_URL", "mysql://cdc:a%40b@db1", 1);
  const auto address = ServerAddress::parse(expanded("mysql://${ROWTAP_SECRET}:x${ROWTAP_SECRET}@${ROWTAP_HOST}"));
  EXPECT_EQ(address.user, secret);
  EXPECT_EQ(address.password, 'x' + secret);
  EXPECT_EQ(address.endpoints.front().to_string(), "db1:3307");
  EXPECT_EQ(expanded("${ROWTAP_URL}?timeout=1s"), "mysql://cdc:a%40b@db1?timeout=1s");
  EXPECT_EQ(expanded("https://${ROWTAP_HOST}/to/a@b"), "https://db1:3307/to/a@b");
  EXPECT_EQ(expanded("${ROWTAP_SECRET}@b"), secret + "@b");
}

TEST(Section, ReadsAmounts) {
  const std::vector<std::pair<std::string, std::uint64_t>> sizes = {
      {"512", 512},      {"'64MiB'", 64 << 20}, {"'1.5GB'", 1'500'000'000},
      {"'2 kib'", 2048}, {"'1G'", 1 << 30},     {"'7B'", 7}};
  for (const auto& [text, count] : sizes) EXPECT_EQ(parse("v = " + text).bytes("v"), count) << text;
  for (const std::string text : {"-1", "'1,5GB'", "'MiB'", "'1e3'", "'nan'", "'9999999999TB'", "true", "''"}) {
    EXPECT_THAT(refusal_of([&] { parse("v = " + text).bytes("v"); }), HasSubstr("must be a size")) << text;
  }
  Section root = parse("a = '1h30m'\nb = 0.5\nc = 3\nd = '${ROWTAP_UNSET:-7}'\ne = 'TRUE'");
  EXPECT_EQ(root.duration("a"), 90min);
  EXPECT_EQ(root.duration("b"), 500ms);
  EXPECT_EQ(root.duration("c"), 3s);
  EXPECT_EQ(root.integer("d", 0, 9), 7);
  EXPECT_EQ(root.flag("e"), true);
}

TEST(Section, SaysWhichTypeIsExpected) {
  Section root = parse("n = 10\nt = 'jsno'\nl = ['a',\n 2]\n");
  EXPECT_EQ(refusal_of([&] { root.text("n"); }), "a.toml:1: n: must be text in quotes, not a number");
  EXPECT_EQ(refusal_of([&] { root.integer("n", 1, 9); }), "a.toml:1: n: must be a whole number from 1 to 9");
  EXPECT_EQ(refusal_of([&] { root.flag("t"); }), "a.toml:2: t: must be true or false");
  EXPECT_EQ(refusal_of([&] {
              root.choice("t", {"text", "json"});
            }),
            R"(a.toml:2: t: must be "text" or "json"; did you mean "json"?)");
  EXPECT_THAT(refusal_of([&] { root.texts("l"); }), HasSubstr("a.toml:4: l: must be a list of texts"));
  EXPECT_THAT(refusal_of([&] { root.duration("t"); }), HasSubstr("must be a duration"));
  EXPECT_THAT(refusal_of([&] { root.section("n"); }), HasSubstr("a table that begins with [n]"));
}

TEST(Section, KeepsTheOrderOfTheFile) {
  Section root = parse("m = {z = '1', a = '2'}\n[p.z]\n[p.a]\n");
  EXPECT_THAT(root.text_table("m"), ElementsAre(Pair("z", "1"), Pair("a", "2")));
  EXPECT_THAT(root.named_sections("p"), ElementsAre(Pair("z", testing::_), Pair("a", testing::_)));
  EXPECT_EQ(refusal_of([&] { root.reject_unknown_keys(); }), "accepted");
}

TEST(Section, TakesDottedNamesAndBareValuesInATableOfTexts) {
  Section root = parse("[m]\na.b.c = 5\na.d = true\n'e.f' = 'g'");
  EXPECT_THAT(root.text_table("m"), ElementsAre(Pair("a.b.c", "5"), Pair("a.d", "true"), Pair("e.f", "g")));
  EXPECT_EQ(refusal_of([&] { root.reject_unknown_keys(); }), "accepted");
}

TEST(Section, DigestsSettingsAndNotLayout) {
  const auto digest = [](const std::string& toml) { return parse(toml).digest(); };
  EXPECT_EQ(digest("a = 'x'\n[t]\nb = 1\nc = [1, 2]"), digest("# note\nt = {c = [1,2], b = 0x1}\na = \"x\""));
  EXPECT_NE(digest("c = [1, 2]"), digest("c = [2, 1]"));
  EXPECT_NE(digest("a = ['x', 'y']"), digest("a = ['xy']"));
  ::setenv("ROWTAP_A", "1", 1);
  const std::string before = digest("a = '${ROWTAP_A}'");
  ::setenv("ROWTAP_A", "2", 1);
  EXPECT_NE(digest("a = '${ROWTAP_A}'"), before);
}

}  // namespace
}  // namespace rowtap

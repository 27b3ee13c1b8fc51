#include "snapshot/progress.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "snapshot/merger.h"
#include "support/refusal.h"

namespace rowtap {
namespace {

SnapshotProgress progress_with(const std::string& text) {
  return {{.request = {.tables = {{text}, {"a.b"}},
                       .except = TablePatterns{{"c.*"}, {text}},
                       .where = text,
                       .may_match_nothing = true,
                       .label = text},
           .has_begun = true,
           .ignores_case = true,
           .passed = {"d", text},
           .owed_tables = {{text, "e"}},
           .table = TableProgress{.name = {"d", text},
                                  .columns = "0123abcd",
                                  .cursor = {"89abcdef", text},
                                  .is_scanned = true,
                                  .rows = 42,
                                  .owed_keys = {text}}},
          {}};
}

// Data directories hold this, so it must stay readable.
TEST(Progress, VersionOne) {
  constexpr std::string_view kText =
      "1 request include=x%20y exclude=a.b except include=c.* exclude=x%20y where=x%20y optional label=x%20y begun "
      "nocase passed=d/x%20y owed=x%20y/e table=d/x%20y columns=0123abcd order=89abcdef after=x%20y scanned rows=42 "
      "key=x%20y request";
  EXPECT_EQ(parse_progress(kText), progress_with("x y"));
  EXPECT_EQ(progress_text(progress_with("x y")), kText);
}

TEST(Progress, KeepsAnyByteInPlainText) {
  for (int byte = 0; byte < 256; ++byte) {
    const SnapshotProgress progress = progress_with({'=', static_cast<char>(byte)});
    const std::string text = progress_text(progress);
    EXPECT_EQ(parse_progress(text), progress) << byte;
    EXPECT_TRUE(std::ranges::all_of(text, [](char code) { return code >= ' ' && code <= '~'; })) << byte;
    EXPECT_EQ(text.find_first_of("\"'\\"), std::string::npos) << byte;
  }
}

TEST(Progress, ATableThatOwesManyKeysStartsAnew) {
  SnapshotProgress progress = progress_with("t");
  for (int key = 0; key < 1000; ++key) progress.front().table->owed_keys.insert(std::to_string(key));
  EXPECT_EQ(parse_progress(progress_text(progress)).front().table, (TableProgress{.name = {"d", "t"}}));
}

TEST(Progress, RefusesOtherVersionsAndDamage) {
  for (const char* text : {"2 request", "1", "request", "1 begun", "1 request new=1", "1 request where=%4",
                           "1 request where=%zz", "1 request passed=t", "1 request table=d/t rows=-1",
                           "1 request table=d/t rows=99999999999999999999", "1 request table=d/t begun"}) {
    EXPECT_THAT(refusal_of([&] { parse_progress(text); }, ErrorKind::kState), testing::HasSubstr("newer rowtap"))
        << text;
  }
}

TEST(Progress, AMergerTakesOverTheRequestsOfAnother) {
  const StopSignal stop;
  const SnapshotRequest first{.tables = {{"shop.users"}, {}}, .where = "id > 7"};
  const SnapshotRequest second{.label = "again"};
  SnapshotMerger earlier({}, stop);
  EXPECT_TRUE(earlier.done());
  for (const SnapshotRequest& request : {first, second, first}) earlier.request(request);

  SnapshotMerger later({}, stop, earlier.progress());
  EXPECT_EQ(parse_progress(later.progress()), (SnapshotProgress{{.request = first}, {.request = second}}));
  later.cancel();
  EXPECT_TRUE(later.done());
  EXPECT_EQ(later.progress(), "");
}

}  // namespace
}  // namespace rowtap

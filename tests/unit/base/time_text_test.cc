#include "base/time_text.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <string>

#include "rowtap/error.h"

namespace rowtap {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;

// The expected instants are GNU date's. Zones are POSIX rules, so that no time zone database is needed.
constexpr const char* kBerlin = "CET-1CEST,M3.5.0,M10.5.0/3";
constexpr const char* kHavana = "CST5CDT,M3.2.0/0,M11.1.0/1";  // Its clocks change at midnight.
constexpr std::int64_t kSecond = 1'000'000;
constexpr std::int64_t kNow = 1'616'972'400 * kSecond;  // 2021-03-29 01:00 in Berlin, after a day of 23 hours.

class TimeText : public testing::Test {
 protected:
  void SetUp() override { ::setenv("TZ", kBerlin, 1); }
  void TearDown() override { ::unsetenv("TZ"); }

  static std::string refusal(std::string_view text) {
    try {
      parse_time(text, kNow);
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::kUsage);
      return error.what();
    }
    return "";
  }
};

TEST_F(TimeText, ReadsTimesAsPeopleTypeThem) {
  constexpr std::pair<std::string_view, std::int64_t> kCases[] = {
      {"2021-4-20 00:00:00", 1'618'869'600 * kSecond},
      {" 2021-04-20 ", 1'618'869'600 * kSecond},
      {"2021/4/20 8:05", 1'618'898'700 * kSecond},
      {"2021.04.20 8:05 PM", 1'618'941'900 * kSecond},
      {"2021-04-20 12:00am", 1'618'869'600 * kSecond},
      {"2021-01-20 08:05", 1'611'126'300 * kSecond},
      {"2021-04-20T08:05:00Z", 1'618'905'900 * kSecond},
      {"2021-04-20 08:05:00 UTC", 1'618'905'900 * kSecond},
      {"2021-04-20T08:05:00.25+05:30", 1'618'886'100 * kSecond + 250'000},
      {"2021-04-20T08:05:00,123456789-0800", 1'618'934'700 * kSecond + 123'456},
      {"2021-04-20 08:05 UTC+8", 1'618'877'100 * kSecond},
      {"2024-02-29 Z", 1'709'164'800 * kSecond},
      {"2021-10-31 02:30+01:00", 1'635'643'800 * kSecond},
      {"2021-03-28 03:00", 1'616'893'200 * kSecond},
      {"10m ago", kNow - 600 * kSecond},
      {"2 Hours ago", kNow - 7200 * kSecond},
      {"1h30m ago", kNow - 5400 * kSecond},
      {"1.5 days ago", kNow - 129'600 * kSecond},
      {"today", 1'616'968'800 * kSecond},
      {"today UTC", 1'616'889'600 * kSecond},
      {"yesterday", 1'616'886'000 * kSecond},
      {"Yesterday 14:00", 1'616'932'800 * kSecond},
  };
  for (const auto& [text, micros] : kCases) EXPECT_EQ(parse_time(text, kNow), micros) << text;
}

TEST_F(TimeText, LeavesPositionsAlone) {
  for (const char* text : {"", "now", "earliest", "binlog.000007:1180", "0-1-100", "1-2-3", "2021-4-200", "1-2-2021",
                           "0-1-100, 1-2-3", "2021-4-20,1-2-3", "2021-4-20 ,1-2-3", "2021-04-20.000001:4",
                           "2021-04-20-bin.000001:4", "today-bin.000001:4", "12345678-1234-1234-1234-123456789012:1-5",
                           "3e11fa47-71ca-11e1-9e33-c80aa9429562:tag:1-5", "10.0.0.1.000001:4", "1180"}) {
    EXPECT_EQ(parse_time(text, kNow), std::nullopt) << text;
  }
}

TEST_F(TimeText, RefusesWhatOnlyLooksLikeATime) {
  for (const char* text :
       {"2021-02-29", "2021-13-01 00:00", "2021-04-20 24:00", "2021-04-20 8", "2021-04-20 8:60", "2021-04-20 8:05 CEST",
        "2021-04-20 13:00pm", "2021-04-20 8:05+25", "04/05/2021", "20.04.2021 8:05", "21-04-20 08:05", "8:05", "10m",
        "10 ago", "3 months ago", "99999999999999999999s ago", "99999d ago", "today at noon"}) {
    EXPECT_THAT(refusal(text), HasSubstr(text));
  }
}

TEST_F(TimeText, ClockChangesNeedAnOffset) {
  EXPECT_THAT(refusal("2021-10-31 02:30"), AllOf(HasSubstr("happens twice"), HasSubstr("+02:00 or +01:00")));
  EXPECT_THAT(refusal("2021-03-28 02:30"), AllOf(HasSubstr("does not exist"), HasSubstr("+01:00 or +02:00")));
}

TEST_F(TimeText, ADayStartsAtItsFirstInstant) {
  ::setenv("TZ", kHavana, 1);
  EXPECT_EQ(parse_time("2021-03-14", kNow), 1'615'698'000 * kSecond);
  EXPECT_EQ(parse_time("2021-11-07", kNow), 1'636'257'600 * kSecond);
}

TEST(Duration, ReadsUnits) {
  constexpr std::pair<std::string_view, std::chrono::milliseconds> kCases[] = {
      {"500ms", 500ms}, {"30s", 30s}, {"30", 30s},      {"0.25", 250ms},  {"5m", 5min},
      {"2H", 2h},       {"1d", 24h},  {"1h30m", 90min}, {"2 mins", 2min}, {"0", 0s}};
  for (const auto& [text, duration] : kCases) EXPECT_EQ(parse_duration(text), duration) << text;
  for (const char* text : {"", "s", "-1s", "5x", "1h30", "1e3", "1.2.3", "9223372036854775807d"}) {
    EXPECT_THROW(parse_duration(text), Error) << text;
  }
}

}  // namespace
}  // namespace rowtap

#include "admin/log.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace rowtap {
namespace {

using testing::EndsWith;

constexpr std::string_view kHostile = "a\n\"\\\x1b[2J\xff\xed\xa0\x80é%v{}";

std::string logged(const LogConfig& config, LogLevel level, std::string_view kind, std::string_view message) {
  configure_log(config);
  testing::internal::CaptureStderr();
  log(level, kind, kind.empty() ? "" : "audit", message);
  return testing::internal::GetCapturedStderr();
}

TEST(Log, TextIsOneLineWhateverTheBytes) {
  EXPECT_THAT(logged({}, LogLevel::kWarning, "pipe", kHostile),
              EndsWith(R"(Z warning: pipe audit: a\x0a"\\x1b[2J\xff\xed\xa0\x80é%v{})"
                       "\n"));
  EXPECT_THAT(logged({}, LogLevel::kInfo, "", "started"),
              testing::MatchesRegex("[-0-9]{10}T[:.0-9]{12}Z info: started\n"));
}

TEST(Log, JsonIsValidWhateverTheBytes) {
  EXPECT_THAT(logged({.json = true}, LogLevel::kError, "pipe", kHostile),
              EndsWith(R"(Z","level":"error","pipe":"audit","message":"a\n\"\\\u001b[2J??é%v{}"})"
                       "\n"));
}

TEST(Log, LeavesOutLowerLevels) {
  EXPECT_EQ(logged({.level = LogLevel::kError}, LogLevel::kWarning, "", "slow"), "");
  EXPECT_NE(logged({.level = LogLevel::kWarning}, LogLevel::kWarning, "", "slow"), "");
}

}  // namespace
}  // namespace rowtap

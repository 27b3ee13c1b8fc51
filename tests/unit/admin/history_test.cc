#include "admin/history.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace rowtap {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

ServiceStatus source_at(double seconds, std::uint64_t transactions, std::optional<double> lag = {}) {
  return {.uptime_seconds = seconds, .sources = {{.name = "db", .lag_seconds = lag, .transactions = transactions}}};
}

TEST(History, GivesRatesEvenWhereACountStartsAnew) {
  History history;
  history.record(source_at(5, 50, 1.5));
  history.record(source_at(15, 70));
  history.record(source_at(20, 5, 0));
  EXPECT_THAT(history.sources().at("db").samples,
              ElementsAre(FieldsAre(5, 1.5, 10), FieldsAre(15, std::nullopt, 2), FieldsAre(20, 0.0, 1)));
}

TEST(History, IsBoundedAndForgetsWhatIsGone) {
  History history;
  for (int second = 1; second <= 1000; ++second) history.record(source_at(second, 0));
  const auto& samples = history.sources().at("db").samples;
  EXPECT_EQ(samples.size(), History::kMostSamples);
  EXPECT_EQ(samples.back().at_seconds, 1000);
  history.record({.uptime_seconds = 1001});
  EXPECT_TRUE(history.sources().empty());
}

TEST(History, RanksTablesByRecentChangesAndCountsEachOnce) {
  const auto status_at = [](double seconds, std::uint64_t recent) {
    const std::vector<ChangeCount> changes{{"a", "once_busy", Operation::kInsert, 9000},
                                           {"a", "quiet", Operation::kInsert, 1},
                                           {"a", "", Operation::kInsert, 99999},
                                           {"a", "recent", Operation::kInsert, recent},
                                           {"a", "recent", Operation::kDelete, recent}};
    return ServiceStatus{.uptime_seconds = seconds,
                         .pipes = {{.name = "one", .source = "db", .changes = changes},
                                   {.name = "two", .source = "db", .changes = changes}}};
  };
  History history;
  history.record(status_at(60, 10));
  history.record(status_at(120, 20));
  EXPECT_THAT(history.busiest_tables(status_at(160, 60), 2),
              ElementsAre(FieldsAre("db", "a", "recent", 120U, 1), FieldsAre("db", "a", "once_busy", 9000U, 0)));
}

}  // namespace
}  // namespace rowtap

#include "admin/purge.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "source/bound.h"

namespace rowtap {
namespace {

using testing::DoubleNear;
using testing::Optional;

constexpr double kHour = 3600;

PositionStatus open_hours_ago(const char* file, std::int64_t hours) {
  return {.file = file, .offset = 4, .file_open_micros = now_micros() - hours * 3'600'000'000};
}

TEST(Purge, IsUnknownWithoutAnExpiryOrATime) {
  EXPECT_EQ(purge_seconds({.position = open_hours_ago("log.2", 1)}), std::nullopt);
  EXPECT_EQ(purge_seconds({.position = open_hours_ago("log.2", 1), .binlog_expiry_seconds = 0}), std::nullopt);
  EXPECT_EQ(purge_seconds({.binlog_expiry_seconds = kHour}), std::nullopt);
  EXPECT_EQ(purge_seconds({.source = "gone", .position = open_hours_ago("log.2", 1)}, {}), std::nullopt);
}

TEST(Purge, CountsFromWhenTheFileWasLastKnownToBeOpen) {
  const ServiceStatus service{
      .sources = {{.name = "db", .position = open_hours_ago("log.2", 1), .binlog_expiry_seconds = 10 * kHour}}};
  const auto left = [&](const char* file, std::int64_t hours) {
    return purge_seconds({.source = "db", .position = open_hours_ago(file, hours)}, service);
  };
  EXPECT_THAT(purge_seconds(service.sources.front()), Optional(DoubleNear(9 * kHour, 600)));
  EXPECT_THAT(left("log.2", 7), Optional(DoubleNear(9 * kHour, 600)));
  EXPECT_THAT(left("log.1", 7), Optional(DoubleNear(3 * kHour, 600)));
  EXPECT_EQ(left("log.1", 11), 0);
  EXPECT_EQ(left("log.3", -1), 10 * kHour);
}

}  // namespace
}  // namespace rowtap

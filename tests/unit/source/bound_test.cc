#include "source/bound.h"

#include <gtest/gtest.h>

#include "rowtap/error.h"

namespace rowtap {
namespace {

TEST(Bound, TellsTheFormsApart) {
  EXPECT_TRUE(std::holds_alternative<AtHead>(parse_from(" NOW ")));
  EXPECT_TRUE(std::holds_alternative<Unbounded>(parse_from("earliest")));
  EXPECT_TRUE(std::holds_alternative<AtHead>(parse_until("end")));
  EXPECT_EQ(std::get<Position>(parse_from("binlog.000007:1180")), (Position{"binlog.000007", 1180}));
  EXPECT_EQ(std::get<Position>(parse_from("/var/lib/mysql/db1-bin.000007")), (Position{"db1-bin.000007", 4}));
  EXPECT_EQ(std::get<AtTime>(parse_from("2021-04-20T00:00:00Z")).micros, 1'618'876'800'000'000);
  EXPECT_TRUE(std::holds_alternative<AtTime>(parse_from("2021-4-20")));
  for (const char* text : {"0-1-100", "2021-4-20,", "1000-33061-42", "3e11fa47-71ca-11e1-9e33-c80aa9429562:23"}) {
    EXPECT_TRUE(std::holds_alternative<GtidSet>(parse_from(text))) << text;
  }
}

TEST(Bound, RefusesTheRest) {
  for (const char* text : {"end", " ", "soon", "binlog.000007:", "binlog.000007:-4", "2021-13-45",
                           "3e11fa47-71ca-11e1-9e33-c80aa9429562:0", "3e11fa47-71ca-11e1-9e33-c80aa9429562:5-1"}) {
    EXPECT_THROW(parse_from(text), Error) << text;
  }
}

}  // namespace
}  // namespace rowtap

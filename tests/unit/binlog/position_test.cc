#include "binlog/position.h"

#include <gtest/gtest.h>

namespace rowtap {
namespace {

TEST(Position, OrdersByFileNumberThenOffset) {
  EXPECT_LT((Position{"binlog.000001", 900}), (Position{"binlog.000002", 4}));
  EXPECT_LT((Position{"binlog.000002", 4}), (Position{"binlog.000002", 5}));
  EXPECT_LT((Position{"binlog.000019", 900}), (Position{"binlog.000020", 4}));
  EXPECT_LT((Position{"db2.000007", 900}), (Position{"db1.000008", 4}));
  EXPECT_LT((Position{"binlog.999999", 900}), (Position{"binlog.1000000", 4}));
  EXPECT_LT((Position{"zeta-bin.000007", 900}), (Position{"alpha-bin.000008", 4}));
}

}  // namespace
}  // namespace rowtap

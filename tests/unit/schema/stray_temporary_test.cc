#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "schema/statement.h"

namespace rowtap {
namespace {

TEST(Statement, AStrayTemporaryHidesNoChangeToARealTable) {
  const StatementContext context{.server = {.number = 80402}, .default_database = "app"};
  for (const char* sql :
       {"RENAME TEMPORARY TABLE t TO u", "ALTER TEMPORARY TABLE t ADD b INT", "DROP TEMPORARY INDEX i ON t"}) {
    EXPECT_THAT(parse_statement(sql, context).touches, testing::Contains(ObjectName{"app", "t"})) << sql;
  }
}

}  // namespace
}  // namespace rowtap

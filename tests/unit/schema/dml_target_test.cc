#include "schema/dml_target.h"

#include <gtest/gtest.h>

namespace rowtap {
namespace {

TEST(DmlTarget, IsTheOneTableThatAStatementChanges) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"INSERT INTO mysql.rds_heartbeat2(id, value) values (1,2) ON DUPLICATE KEY UPDATE value = 2",
       "mysql.rds_heartbeat2"},
      {"/* tool */ replace low_priority `a.b` SELECT * FROM other", "app.a.b"},
      {"UPDATE IGNORE t SET n = 1", "app.t"},
      {"DELETE QUICK FROM x.t WHERE n IN (SELECT 1)", "x.t"},
      {"DELETE FROM t", "app.t"},
      {"SET STATEMENT sql_mode = '' FOR UPDATE mysql.user u SET u.plugin = ''", "mysql.user"},
      {"LOAD DATA INFILE 'INTO TABLE x' REPLACE INTO TABLE t", "app.t"},
      {"UPDATE t, u SET u.n = t.n", ""},
      {"UPDATE t JOIN u ON 1 SET u.n = 1", ""},
      {"DELETE t, u FROM t JOIN u", ""},
      {"DELETE FROM t USING u AS t", ""},
      {"SELECT `app`.`f`()", ""},
      {"LOAD DATA", ""},
  };
  for (const auto& [sql, expected] : cases) {
    const auto target = dml_target(sql, {.server = {.number = 80402}, .default_database = "app"});
    EXPECT_EQ(target ? target->database + "." + target->table : "", expected) << sql;
  }
}

}  // namespace
}  // namespace rowtap

#include <gtest/gtest.h>

#include "charset/charset.h"
#include "schema/statement.h"

namespace rowtap {
namespace {

Statement parse(std::string_view sql, std::string_view charset = "utf8mb4") {
  return parse_statement(sql, {.server = {Flavor::kMariaDb, 101106},
                               .default_database = "app",
                               .client_charset = Charset::named(charset, Flavor::kMariaDb)});
}

// What stands in braces must be masked, and all else kept.
void expect_masked(std::string_view pattern) {
  std::string sql;
  std::string expected;
  bool secret = false;
  for (const char c : pattern) {
    if (c == '{' || c == '}') {
      secret = c == '{';
      if (secret) expected += "'<secret>'";
      continue;
    }
    sql += c;
    if (!secret) expected += c;
  }
  const Statement statement = parse(sql);
  EXPECT_EQ(statement.kind, StatementKind::kDdl) << sql;
  EXPECT_EQ(statement.sql, expected);
}

TEST(Secrets, LoginsInTableOptionsAreMasked) {
  for (const std::string_view pattern : {
           "CREATE TABLE f (a INT) ENGINE=FEDERATED CONNECTION={'mysql://u:x@h/d/t'} COMMENT 'far'",
           "CREATE TABLE f (a INT) ENGINE=SPIDER COMMENT {'user \"u\", PASSWORD \"x\"'} REMOTE_PASSWORD={\"x\"}",
           "CREATE TABLE f ENGINE=CONNECT OPTION_LIST={'user=u,password=x'} CONNECTION={'DSN=d;PWD=x'}",
           "CREATE TABLE f (a INT) PARTITION BY KEY (a) (PARTITION p COMMENT = {'password ''x'''}, PARTITION q)",
           "ALTER TABLE f ADD b DECIMAL(3, 1), /*!50100 CONNECTION {'mysql://u:x@h/d/t'} */",
           "ALTER TABLE f ADD PARTITION (PARTITION p CONNECTION {'mysql://u:x@h/d/t'})",
           "ALTER TABLE f FROBNICATE PASSWORD {'x'}",
       }) {
    expect_masked(pattern);
  }
}

TEST(Secrets, WhatOnlySpeaksOfPasswordsIsKept) {
  for (const std::string_view pattern : {
           "CREATE TABLE u (password VARCHAR(20), b INT AS (password = 'a'), CHECK (connection = 'a://b:c@d'))",
           "ALTER TABLE t ADD pw VARCHAR(60) COMMENT 'hash of the password \"salted\"'",
           "ALTER TABLE t ADD CHECK (password = 'a'), COMMENT 'passwords, see https://h/a@b'",
           "CREATE TABLE f (a INT) ENGINE=FEDERATED CONNECTION='server/t'",
           "CREATE PROCEDURE p() SET @s = CONCAT('CREATE USER a IDENTIFIED BY ''', pw, '''')",
           "CREATE PROCEDURE p() SELECT a AS 'b' FROM t WHERE password = '' ORDER BY 'c'",
       }) {
    expect_masked(pattern);
  }
}

TEST(Secrets, PasswordsInBodiesAreMasked) {
  for (const std::string_view pattern : {
           "CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO ALTER USER 'a'@'h' IDENTIFIED BY {'x'} REPLACE {'y'}",
           "ALTER EVENT e DO GRANT ALL ON *.* TO a IDENTIFIED BY PASSWORD {'*00'}, 'b' IDENTIFIED /* c */ BY {\"y\"}",
           "CREATE PROCEDURE p() BEGIN CREATE USER a IDENTIFIED WITH 'p' AS {0x2a30}; SELECT 1 AS 'b'; END",
           "CREATE PROCEDURE p() CREATE USER a IDENTIFIED VIA p USING PASSWORD({'x'}) OR q USING {'y'}",
           "CREATE PROCEDURE p() BEGIN SET PASSWORD FOR 'a'@'h' = {'x'}; SET PASSWORD = PASSWORD({'y'}); END",
           "CREATE PROCEDURE p() CHANGE MASTER TO MASTER_USER='u', MASTER_PASSWORD={'x'}",
           "CREATE PROCEDURE p() CREATE SERVER s FOREIGN DATA WRAPPER mysql OPTIONS (PASSWORD {'x'})",
           "CREATE PROCEDURE p() CREATE TABLE f (a INT) CONNECTION={'mysql://u:x@h/d/t'}",
           "CREATE PROCEDURE p() PREPARE s FROM {'CREATE USER a IDENTIFIED BY ''x'''}",
           "CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.a = PASSWORD(_utf8{'x\\'' 'y'})",
       }) {
    expect_masked(pattern);
  }
}

TEST(Secrets, TheRestIsStillConverted) {
  EXPECT_EQ(parse("CREATE TABLE \xb6\xa9 (a INT) PASSWORD '\x95\x5c' COMMENT '\xb6\xa9'", "gbk").sql,
            "CREATE TABLE 订 (a INT) PASSWORD '<secret>' COMMENT '订'");
}

}  // namespace
}  // namespace rowtap

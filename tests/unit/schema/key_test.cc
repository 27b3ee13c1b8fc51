#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "schema/catalog.h"

// The expected keys are what SHOW INDEX and SHOW COLUMNS gave on MariaDB 10.11, MySQL 5.7 and 8.4.
namespace rowtap {
namespace {

using testing::HasSubstr;

constexpr ServerVersion kMariaDb{Flavor::kMariaDb, 101106};
constexpr ServerVersion kMySql{Flavor::kMySql, 80402};
constexpr const char* kRefusal = "it can't be told which unique key now stands for the primary key";

// The names of the keys of t and the columns that identify its rows, or why t is unknown.
std::string keys_after(ServerVersion server, std::initializer_list<std::string_view> statements, bool dump = false) {
  Catalog catalog;
  for (const std::string_view sql : statements) {
    catalog.apply(parse_statement(sql, {.server = server, .default_database = "app", .from_dump = dump}));
  }
  const auto table = catalog.find({"app", "t"});
  if (!table) return catalog.why_unknown({"app", "t"});
  std::string text;
  for (const Key& key : table->keys) text += key.name + " ";
  text += "pk:";
  for (const std::size_t index : table->primary_key()) text += table->columns[index].name;
  return text;
}

constexpr std::string_view kTwoKeys = "CREATE TABLE t (a INT NOT NULL, b INT NOT NULL, UNIQUE a (a), UNIQUE b (b))";
constexpr std::string_view kThreeKeys =
    "CREATE TABLE t (p INT NOT NULL UNIQUE, a INT NOT NULL UNIQUE, b INT NOT NULL UNIQUE)";
constexpr std::string_view kAddAgain = "ALTER TABLE t DROP KEY a, ADD UNIQUE a (a)";

TEST(Keys, OneThatIsAddedAgainGoesLastIfAnythingElseChanges) {
  for (const ServerVersion server : {kMariaDb, kMySql}) {
    EXPECT_EQ(keys_after(server, {kTwoKeys, "ALTER TABLE t DROP KEY a, ADD UNIQUE a (a), ADD d INT"}), "b a pk:b");
    EXPECT_EQ(keys_after(server, {kTwoKeys, "ALTER TABLE t DROP KEY a, ADD UNIQUE a (a), ADD KEY z (a)"}),
              "b a z pk:b");
  }
}

TEST(Keys, MariaDbMovesTheStandInThatIsAddedAgain) {
  EXPECT_EQ(keys_after(kMariaDb, {kTwoKeys, kAddAgain}), "b a pk:b");
  EXPECT_EQ(keys_after(kMariaDb, {kTwoKeys, "CREATE OR REPLACE UNIQUE INDEX a ON t (a)"}), "b a pk:b");
}

TEST(Keys, MariaDbMovesAnyKeyThatIsAddedAgainOutsideInnoDb) {
  EXPECT_EQ(keys_after(kMariaDb, {kThreeKeys, "ALTER TABLE t ENGINE MyISAM", kAddAgain}), "p b a pk:p");
}

// It stays a, unless the old key had a comment: then it is b.
TEST(Keys, OnMySqlTheStandInThatIsAddedAgainIsNotGuessed) {
  EXPECT_THAT(keys_after(kMySql, {kTwoKeys, kAddAgain}), HasSubstr(kRefusal));
}

// The primary key leaves the keys unsorted, because they are ranked before it makes b NOT NULL.
TEST(Keys, AnAlterThatChangesNothingDoesNotSortThem) {
  const ServerVersion server{Flavor::kMySql, 50720};
  const std::string_view create = "CREATE TABLE t (a INT UNIQUE, b INT UNIQUE)";
  const std::string_view add = "ALTER TABLE t ADD PRIMARY KEY (b)";
  EXPECT_EQ(keys_after(server, {create, add, "ALTER TABLE t ADD CHECK (1 < 2)"}), "PRIMARY a b pk:b");
  EXPECT_EQ(keys_after(server, {create, add, "ALTER TABLE t ADD c INT"}), "PRIMARY b a pk:b");
}

TEST(Keys, AnUncertainOrderIsHarmlessUntilItDecides) {
  for (const ServerVersion server : {kMariaDb, kMySql}) {
    EXPECT_EQ(keys_after(server, {kThreeKeys, kAddAgain, "ALTER TABLE t ADD d INT"}), "p a b pk:p");
    EXPECT_THAT(keys_after(server, {kThreeKeys, kAddAgain, "ALTER TABLE t DROP KEY p"}), HasSubstr(kRefusal));
    EXPECT_THAT(keys_after(server, {kThreeKeys, kAddAgain, "ALTER TABLE t MODIFY p INT"}), HasSubstr(kRefusal));
  }
}

// After a RENAME KEY that failed, the unique key is a_2 and outlives the DROP.
TEST(Keys, ANameThatAForeignKeysIndexMayHaveKeptIsNotTrusted) {
  const std::string_view create = "CREATE TABLE t (a INT NOT NULL, FOREIGN KEY (a) REFERENCES p (id))";
  const std::string_view add = "ALTER TABLE t ADD UNIQUE (a)";
  for (const ServerVersion server : {kMariaDb, kMySql}) {
    EXPECT_EQ(keys_after(server, {create, add}), "a pk:a");
    EXPECT_THAT(keys_after(server, {create, add, "ALTER TABLE t DROP KEY a"}), HasSubstr(kRefusal));
  }
}

// The label is three bytes wide and the key one, so the key keeps a prefix of one byte.
TEST(Keys, ABinaryEnumIsMeasuredInBytesWhenItBecomesAString) {
  EXPECT_EQ(keys_after(kMySql, {"CREATE TABLE t (a ENUM('錦') CHARSET binary NOT NULL UNIQUE)",
                                "ALTER TABLE t MODIFY a VARBINARY(9) NOT NULL"}),
            "a pk:");
}

// The idle ALTER leaves the hash, but with FORCE it would not.
TEST(Keys, AHashThatMayHaveBeenForgottenIsNotGuessed) {
  const std::string_view create = "CREATE TABLE t (a INT NOT NULL, UNIQUE (a) USING HASH)";
  EXPECT_EQ(keys_after(kMariaDb, {create}), "a pk:");
  EXPECT_EQ(keys_after(kMariaDb, {create, "ALTER TABLE t ADD b INT"}), "a pk:a");
  EXPECT_THAT(keys_after(kMariaDb, {create, "ALTER TABLE t DROP IF EXISTS b"}), HasSubstr(kRefusal));
}

TEST(Keys, APointThatBecomesAnotherShapeLeavesAPrefix) {
  EXPECT_EQ(keys_after({Flavor::kMySql, 50720}, {"CREATE TABLE t (p POINT, a INT, UNIQUE (p), UNIQUE (a))",
                                                 "ALTER TABLE t MODIFY p GEOMETRYCOLLECTION"}),
            "a p pk:");
}

TEST(Keys, AHashDoesNotServeAForeignKey) {
  EXPECT_EQ(keys_after(kMariaDb, {"CREATE TABLE t (a INT, b BLOB, UNIQUE (a, b))",
                                  "ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES p (id)"}),
            "a a_2 pk:");
}

TEST(Keys, DropConstraintTakesTheUniqueKeyWhenItsNamesakeIsGone) {
  const std::string_view drop = "ALTER TABLE t DROP CONSTRAINT k";
  const std::string columns = "(a INT NOT NULL, CONSTRAINT k FOREIGN KEY (a) REFERENCES p (id), UNIQUE k (a))";
  EXPECT_EQ(keys_after(kMariaDb, {"CREATE TABLE t " + columns, drop}), "k pk:a");
  EXPECT_EQ(keys_after(kMariaDb, {"CREATE TABLE t " + columns + " ENGINE MyISAM", drop}), "pk:");
  EXPECT_EQ(keys_after(kMariaDb, {"CREATE TABLE u " + columns, "CREATE TABLE t LIKE u", drop}), "pk:");
  EXPECT_EQ(keys_after(kMariaDb, {"CREATE TABLE t (a INT NOT NULL, b INT, CONSTRAINT k CHECK (b > 0))",
                                  "ALTER TABLE t DROP b", "ALTER TABLE t ADD UNIQUE k (a)", drop}),
            "pk:");
}

TEST(Keys, ARenderedForeignKeyBringsNoIndex) {
  EXPECT_EQ(
      keys_after(kMariaDb, {"CREATE TABLE t (a INT, CONSTRAINT t_ibfk_1 FOREIGN KEY (a) REFERENCES p (id))"}, true),
      "pk:");
}

}  // namespace
}  // namespace rowtap

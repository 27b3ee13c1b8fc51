#include "schema/catalog.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <map>

#include "support/catalog_checks.h"

namespace rowtap {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class CatalogTest : public testing::Test {
 protected:
  void run(std::initializer_list<std::string_view> statements) {
    for (const std::string_view sql : statements) catalog_.apply(parse_statement(sql, context_));
  }

  // The names of the columns, or a question mark.
  [[nodiscard]] std::string columns(const std::string& table, const std::string& database = "app") const {
    const auto definition = catalog_.find({database, table});
    if (!definition) return "?";
    std::string names;
    for (const Column& column : definition->columns) names += column.name;
    return names;
  }

  StatementContext context_{.server = {Flavor::kMariaDb, 101106}, .default_database = "app"};
  Catalog catalog_;
};

TEST_F(CatalogTest, WhatIsNotUnderstoodMakesOnlyItsOwnTablesUnknown) {
  run({"CREATE TABLE t (a INT)", "CREATE TABLE u (b INT)", "CREATE TABLE v (c INT)", "CREATE TABLE w (d INT)"});
  run({"ALTER TABLE t SHUFFLE COLUMNS, RENAME TO u", "ALTER TABLE v ADD e INT SIDEWAYS"});
  EXPECT_EQ(columns("t") + columns("u") + columns("v") + columns("w"), "???d");
  EXPECT_THAT(catalog_.why_unknown({"app", "u"}), HasSubstr("SHUFFLE"));
}

TEST_F(CatalogTest, NewOptionsAreSkipped) {
  run({"CREATE TABLE t (a INT FUTURE=1, KEY (a) FUTURE 3) FUTURE='x' LATER 7", "ALTER TABLE t FUTURE=ON, ADD b INT"});
  EXPECT_EQ(columns("t"), "ab");
}

TEST_F(CatalogTest, AStatementThatDoesNotFitMakesItsTableUnknown) {
  run({"CREATE TABLE t (a INT)", "ALTER TABLE t DROP b"});
  EXPECT_THAT(catalog_.why_unknown({"app", "t"}), HasSubstr("no column 'b'"));
}

TEST_F(CatalogTest, IfNotExistsDefinesOnlyWhatWasKnownToBeAbsent) {
  run({"CREATE TABLE IF NOT EXISTS t (a INT)", "DROP TABLE u", "CREATE TABLE IF NOT EXISTS u (b INT)"});
  run({"CREATE DATABASE IF NOT EXISTS o CHARSET gbk", "CREATE TABLE o.t (c TEXT)"});
  EXPECT_EQ(columns("t") + columns("u"), "?b");
  EXPECT_EQ(catalog_.find({"o", "t"})->columns[0].charset, "");
  context_.originated_here = true;
  run({"CREATE TABLE IF NOT EXISTS v (d INT)"});
  EXPECT_EQ(columns("v"), "d");
}

TEST_F(CatalogTest, TemporaryTablesLeaveTheRealOneAlone) {
  run({"CREATE TABLE t (a INT)"});
  context_.thread_specific = true;
  run({"CREATE TEMPORARY TABLE t (x INT)", "ALTER TABLE t ADD y INT", "CREATE TABLE u LIKE t"});
  EXPECT_TRUE(catalog_.is_about_temporary_table(parse_statement("TRUNCATE t", context_)));
  run({"DROP TEMPORARY TABLE t"});
  EXPECT_EQ(columns("t") + columns("u"), "axy");
  // This one could have been made before the log began.
  run({"ALTER TABLE t ADD z INT"});
  EXPECT_EQ(columns("t"), "?");
}

TEST_F(CatalogTest, WithoutTheCaseSettingAnotherSpellingCastsDoubt) {
  run({"CREATE TABLE t (a INT, b INT)", "CREATE TABLE Up (c INT)", "ALTER TABLE T MODIFY b INT FIRST"});
  EXPECT_EQ(columns("t") + columns("up"), "??");
  EXPECT_THAT(catalog_.why_unknown({"app", "up"}), HasSubstr("lower_case_table_names"));
  run({"CREATE DATABASE o", "CREATE TABLE o.Up (d INT)"});
  EXPECT_EQ(columns("up", "o"), "d");
}

TEST_F(CatalogTest, FoldedNamesMatchInAnyCase) {
  context_.lower_case_table_names = true;
  run({"CREATE TABLE APP.État (a INT)", "ALTER TABLE éTAT ADD b INT"});
  EXPECT_EQ(columns("état") + columns("ÉTAT"), "abab");
}

TEST_F(CatalogTest, TablesOfNoDatabaseApplyAnywhereUntilDdlSetsThemApart) {
  catalog_.apply(parse_statement("CREATE TABLE t (a INT)", {.server = context_.server, .from_dump = true}));
  run({"ALTER TABLE t ADD b INT", "DROP TABLE gone.t", "DROP DATABASE empty",
       "CREATE TABLE IF NOT EXISTS new.t (c INT)"});
  EXPECT_EQ(columns("t") + columns("t", "other"), "aba");
  EXPECT_EQ(columns("t", "gone") + columns("t", "empty") + columns("t", "new"), "???");
}

TEST_F(CatalogTest, DoubtfulLabelsFollowTheirColumn) {
  run({"CREATE TABLE t (a ENUM('x', x'ff') CHARSET binary, b ENUM(x'fe') CHARSET binary)",
       "ALTER TABLE t ADD c INT FIRST, MODIFY b ENUM('y')"});
  EXPECT_THAT(catalog_.find({"app", "t"})->doubtful_labels, ElementsAre(DoubtfulLabel{1, 1}));
}

// The table map for this one had the types INT, BLOB, TINYINT, TIMESTAMP, TIMESTAMP, BIGINT.
TEST_F(CatalogTest, HiddenColumnsComeLast) {
  run({"CREATE TABLE t (a INT, b TEXT UNIQUE) WITH SYSTEM VERSIONING", "ALTER TABLE t ADD c TINYINT"});
  const auto layout = catalog_.find({"app", "t"})->row_layout();
  EXPECT_THAT(layout.logged, ElementsAre(0U, 1U, 2U, std::nullopt, std::nullopt));
  EXPECT_EQ(layout.row_end, 4U);
  EXPECT_EQ(layout.max_hidden_tail, 1U);
}

TEST_F(CatalogTest, CopiesAreIndependent) {
  run({"CREATE TABLE t (a INT)", "CREATE TABLE u (b INT)"});
  const Catalog copy = catalog_;
  catalog_.forget(parse_statement("DROP DATABASE app", context_), "it was dropped later");
  EXPECT_EQ(catalog_.why_unknown({"app", "t"}), "it was dropped later");
  catalog_.adopt(copy, {"app", "u"});
  EXPECT_EQ(columns("t") + columns("u"), "?b");
  EXPECT_TRUE(copy.knows({"app", "t"}));
}

TEST_F(CatalogTest, AnySequenceOfPhrasesLeavesASoundCatalog) {
  const std::vector<std::string> heads = {"ALTER TABLE t ", "ALTER TABLE u ", "CREATE TABLE u (a INT) ",
                                          "RENAME TABLE "};
  const std::vector<std::string> phrases = {"ADD c INT",
                                            "ADD UNIQUE (c)",
                                            "DROP a",
                                            "DROP PRIMARY KEY",
                                            "MODIFY b TEXT",
                                            "CHANGE b c SET('é')",
                                            "RENAME u",
                                            "t TO u",
                                            "u TO t",
                                            ", ",
                                            ", ",
                                            ", ",
                                            " FIRST",
                                            " NOT NULL",
                                            " AFTER b",
                                            "CONVERT TO CHARSET gbk",
                                            "(",
                                            "'",
                                            "/*!",
                                            "\xff"};
  context_.lower_case_table_names = false;
  EXPECT_TRUE(rc::check([&] {
    catalog_ = {};
    run({"CREATE TABLE t (a INT PRIMARY KEY, b ENUM('é') NOT NULL UNIQUE) CHARSET latin1"});
    for (int step = 0; step < 20; ++step) {
      std::string sql = *rc::gen::elementOf(heads);
      for (int count = *rc::gen::inRange(1, 5); count > 0; --count) sql += *rc::gen::elementOf(phrases);
      const Catalog before = catalog_;
      const Statement statement = parse_statement(sql, context_);
      catalog_.apply(statement);
      RC_ASSERT(is_sound_step(before, statement, catalog_));
    }
  }));
}

TEST(PersistentMap, EveryVersionEqualsAPlainMap) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<std::uint8_t, bool>>& changes) {
    std::vector<std::pair<PersistentMap<std::string>, std::map<std::string, std::string>>> versions(1);
    for (const auto& [number, sets] : changes) {
      auto [map, model] = versions.back();
      const std::string key = std::to_string(number % 40);
      if (sets) {
        map.set(key, model[key] = std::to_string(versions.size()));
      } else {
        map.erase(key);
        model.erase(key);
      }
      versions.emplace_back(map, model);
    }
    for (const auto& [map, model] : versions) {
      std::vector<std::string> expected;
      std::vector<std::string> visited;
      for (const auto& [key, value] : model) {
        RC_ASSERT(*map.find(key) == value);
        if (key.starts_with('1')) expected.push_back(value);
      }
      map.for_each("1", [&](const std::string& value) { visited.push_back(value); });
      RC_ASSERT(visited == expected);
    }
  }));
}

}  // namespace
}  // namespace rowtap

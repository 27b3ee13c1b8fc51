#include <gtest/gtest.h>

#include <array>

#include "charset/charset.h"
#include "schema/catalog.h"

namespace rowtap {
namespace {

constexpr ServerVersion kMariaDb{Flavor::kMariaDb, 101106};
constexpr ServerVersion kMySql{Flavor::kMySql, 80402};
constexpr const char* kDoubtful = "(doubtful)";

std::string first_label(const std::string& sql, ServerVersion server, std::string_view client = "utf8mb4",
                        std::string_view connection = "utf8mb4") {
  Catalog catalog;
  catalog.apply(parse_statement(sql, {.server = server,
                                      .default_database = "app",
                                      .client_charset = Charset::named(client, server.flavor),
                                      .connection_charset = Charset::named(connection, server.flavor)}));
  const auto table = catalog.find({"app", "t"});
  if (!table) return "(unknown)";
  return table->doubtful_labels.empty() ? table->columns.at(0).labels.at(0) : kDoubtful;
}

std::string table_in(const std::string& charset) { return "CREATE TABLE t (e ENUM('é😀') CHARSET " + charset + ")"; }

// The labels are those that the servers stored.
TEST(Labels, PassThroughTheClientsAndTheConnectionsCharacterSet) {
  const std::array<const char*, 4> cases[] = {
      {"utf8mb3", "utf8mb3", "utf8mb4", "é????"},   {"utf8mb3", "utf8mb3", "binary", "é😀"},
      {"utf8mb3", "utf8mb3", "utf8mb3", kDoubtful}, {"utf8mb3", "utf8mb4", "utf8mb3", "é????"},
      {"utf8mb3", "utf8mb4", "binary", "é????"},    {"utf8mb4", "utf8mb3", "utf8mb4", "é?"},
      {"utf8mb4", "latin1", "utf8mb4", "é?"},       {"utf8mb4", "latin1", "binary", kDoubtful},
      {"utf8mb4", "binary", "latin1", "Ã©ðŸ˜€"},    {"utf8mb4", "utf16", "utf8mb4", "é😀"},
      {"utf8mb4", "utf16", "binary", kDoubtful},    {"latin1", "utf8mb4", "binary", "Ã©ðŸ˜€"},
  };
  for (const auto& [client, connection, column, expected] : cases) {
    EXPECT_EQ(first_label(table_in(column), kMySql, client, connection), expected)
        << client << " " << connection << " " << column;
  }
}

TEST(Labels, TheServersOwnRenderingPassesThroughNothing) {
  EXPECT_EQ(first_label("CREATE TABLE `t` (\n  `e` enum('中')\n) START TRANSACTION", kMySql, "utf8mb4", "latin1"),
            "中");
}

TEST(Labels, MariaDbsUtf8MayHoldFourBytes) {
  EXPECT_EQ(first_label(table_in("utf8"), kMariaDb), kDoubtful);
  EXPECT_EQ(first_label("CREATE TABLE t (e ENUM('😀')) COLLATE utf8_bin", kMariaDb), kDoubtful);
  EXPECT_EQ(first_label(table_in("utf8mb3"), kMariaDb), "é?");
  EXPECT_EQ(first_label(table_in("utf8"), kMySql), "é?");
}

TEST(Labels, ABackslashIsDoubtfulWhenTheStatementSetsItsOwnMode) {
  EXPECT_EQ(first_label("SET STATEMENT sql_mode='' FOR CREATE TABLE t (e ENUM('a\\tb'))", kMariaDb), kDoubtful);
  EXPECT_EQ(first_label("SET STATEMENT sql_mode='' FOR CREATE TABLE t (e ENUM('ab'))", kMariaDb), "ab");
  EXPECT_EQ(first_label("SET STATEMENT wait_timeout=1 FOR CREATE TABLE t (e ENUM('a\\tb'))", kMariaDb), "a\tb");
}

}  // namespace
}  // namespace rowtap

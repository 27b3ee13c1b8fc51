#include "capture/table_shape.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace rowtap {
namespace {

using testing::HasSubstr;

constexpr ServerVersion kMariaDb{Flavor::kMariaDb, 101106};
constexpr ServerVersion kMySql{Flavor::kMySql, 80402};

TEST(TableShape, ARowEndAnywhereInTheKeyMayMeanSystemVersioning) {
  TableMap map{.columns = {{.type = FieldType::kLong, .name = "id"},
                           {.type = FieldType::kTimestamp, .scale = 6, .name = "s"},
                           {.type = FieldType::kTimestamp, .scale = 6, .name = "e"}},
               .named = true,
               .primary_key = {2, 0}};
  EXPECT_THAT(shape_from_metadata(map, kMariaDb).problem, HasSubstr("system-versioned"));
  map.primary_key = {0};
  EXPECT_EQ(shape_from_metadata(map, kMariaDb).problem, "");
}

TableDefinition with_varchar(const std::string& charset) {
  return {.columns = {{.name = "a", .type = ColumnType::kVarChar, .length = 3, .charset = charset}}, .traits = {{}}};
}

TEST(TableShape, OnlyMariaDbsUtf8MayTakeFourBytes) {
  const TableMap map{.columns = {{.type = FieldType::kVarChar, .length = 12}}};
  const TableShape shape = shape_from_definition(map, with_varchar("utf8mb3"), kMariaDb);
  EXPECT_EQ(shape.problem, "");
  EXPECT_EQ(shape.table.columns.at(0).charset, "utf8mb4");
  EXPECT_THAT(shape_from_definition(map, with_varchar("utf8mb3"), kMySql).problem, HasSubstr("another length"));
}

TEST(TableShape, AnUnknownCharacterSetNamesBothItsCauses) {
  const TableMap map{.columns = {{.type = FieldType::kVarChar, .length = 12}}};
  const std::string problem = shape_from_definition(map, with_varchar(""), kMariaDb).problem;
  EXPECT_THAT(problem, HasSubstr("database"));
  EXPECT_THAT(problem, HasSubstr("sql_mode"));
}

}  // namespace
}  // namespace rowtap

#include "condition/condition.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "support/refusal.h"

// tests/blackbox/test_conditions.py compares conditions with the server's. Here is where they differ on purpose.

namespace rowtap {
namespace {

using testing::HasSubstr;

Table table_with(ColumnType type) {
  return {.database = "shop",
          .name = "t",
          .columns = {{.name = "v", .type = type, .labels = {"paid"}}, {.name = "at", .type = ColumnType::kDate}}};
}

bool holds(ColumnType type, const Value& value, std::string_view condition) {
  const std::vector row{value, Value::null()};
  return Condition(condition).bind(table_with(type)).holds(row);
}

Value text(std::string_view letters) { return Value::of_string(Value::Kind::kText, letters); }

TEST(Condition, ComparesTextExactly) {
  EXPECT_TRUE(holds(ColumnType::kVarChar, text("é"), "v = 'é' AND v > 'z'"));
  EXPECT_FALSE(holds(ColumnType::kVarChar, text("é"), "v IN ('É', 'e', 'é ')"));
  EXPECT_TRUE(holds(ColumnType::kInet6, text("2001:db8::a"), "v = '2001:DB8::A'"));
}

TEST(Condition, PutsZeroDatesFirst) {
  const Value zero = Value::of_timestamp({}, 0);
  EXPECT_TRUE(holds(ColumnType::kTimestamp, zero, "v = '0000-00-00' AND v < '1970-01-01T00:00:00Z' AND v IS NOT NULL"));
  const Value partial = Value::of_date_time(Value::Kind::kDate, {2024, 2, 0}, 0);
  EXPECT_TRUE(holds(ColumnType::kDate, partial, "v > '2024-01-31' AND v < '2024-02-01'"));
}

TEST(Condition, ReadsBytesAsANumberBesideOne) {
  EXPECT_TRUE(holds(ColumnType::kBit, Value::of_unsigned(257), "v = b'100000001' AND v = 0x0101"));
}

TEST(Condition, MatchesManyWildcardsWithoutTryingEachWay) {
  std::string pattern;
  for (int i = 0; i < 50; ++i) pattern += "%a";
  EXPECT_FALSE(holds(ColumnType::kText, text(std::string(5000, 'a')), "v LIKE '" + pattern + "b'"));
}

TEST(Condition, RefusesWhatIsMalformedOrWouldSurprise) {
  using enum ColumnType;
  struct Case {
    ColumnType type;
    std::string condition, problem;
  };
  const std::vector<Case> cases = {
      {kInt, "", "at the end of the condition: a column or a value is expected"},
      {kInt, "v == 1", "at character 4 of the condition: a column or a value"},
      {kInt, "WHERE v = 1", "at character 1 "},
      {kInt, "v = 1 v", "AND, OR or the end"},
      {kInt, "(v = 1", ") is expected"},
      {kInt, "v IN ()", "a column or a value"},
      {kInt, "v BETWEEN 1, 2", "AND is expected"},
      {kInt, "v NOT = 1", "IN, BETWEEN or LIKE"},
      {kInt, "v + 1 > 2", "no arithmetic"},
      {kInt, "v > NOW()", "no functions"},
      {kInt, "t.v = 1", "without its table"},
      {kInt, "v = NULL", "write IS NULL"},
      {kInt, std::string(100'000, '('), "nested too deeply"},
      {kInt, "v = '1x'", "the column `v` of shop.t can be compared with numbers alone"},
      {kInt, "v = 'nan'", "numbers alone"},
      {kInt, "v = 1e999", "numbers alone"},
      {kInt, "v = at", "can't be compared with `at`"},
      {kInt, "v LIKE '1%'", "takes no LIKE"},
      {kYear, "v = 24", "four digits"},
      {kDate, "v > 2024", "dates alone"},
      {kDate, "v > '01/02/2024'", "dates alone"},
      {kDate, "v > '2024-13-01'", "dates alone"},
      {kTimestamp, "v > '2024-01-01 00:00:00+02:00'", "dates alone"},
      {kTime, "v > '1230'", "times alone"},
      {kVarChar, "v = 'open", "at character 5 of the condition: a quote or a comment is not closed"},
      {kVarChar, "v = 0", "text in quotes alone"},
      {kVarChar, "v = paid", "shop.t has no column `paid` (it has v, at)"},
      {kVarChar, "\"v\" = 'paid'", "compares two texts"},
      {kVarChar, "\"v\" IS NULL", "backticks"},
      {kEnum, "v = 1", "text in quotes alone"},
      {kEnum, "v = 'PAID'", "spells that label 'paid'"},
      {kUuid, "v < '0'", "no order"},
      {kJson, "v = '{}'", "only IS NULL"},
  };
  for (const Case& c : cases) {
    EXPECT_THAT(refusal_of([&] { return Condition(c.condition).bind(table_with(c.type)); }), HasSubstr(c.problem))
        << c.condition.substr(0, 40);
  }
}

RC_GTEST_PROP(Condition, OrdersIntegersAsTheyAre, (std::int64_t value, std::int64_t literal)) {
  RC_ASSERT(holds(ColumnType::kBigInt, Value::of_signed(value), "v < " + std::to_string(literal)) == (value < literal));
}

}  // namespace
}  // namespace rowtap

#include "rowtap/filter.h"

#include <gtest/gtest.h>

#include "rowtap/error.h"

namespace rowtap {
namespace {

TEST(TableFilter, ChoosesTables) {
  struct Case {
    std::vector<std::string> include, exclude;
    std::string database, table;
    bool wanted;
  };
  const std::vector<Case> cases = {
      {{}, {}, "shop", "orders", true},
      {{}, {}, "mysql", "user", false},
      {{"*.*"}, {}, "mysql", "user", false},
      {{"mysql.*"}, {}, "mysql", "user", true},
      {{"shop"}, {}, "shop", "orders", true},
      {{"shop.*"}, {}, "shop.eu", "orders", false},
      {{"shop\\.eu.*"}, {}, "shop.eu", "orders", true},
      {{"a.b, shop.orders"}, {}, "shop", "orders", true},
      {{"shop.order"}, {}, "shop", "orders", false},
      {{"shop.Orders"}, {}, "shop", "orders", false},
      {{"s*p.o*_*_log"}, {}, "shop", "orders_7_log", true},
      {{"shop.ab*ba"}, {}, "shop", "aba", false},
      {{"shop.\\*"}, {}, "shop", "orders", false},
      {{"shop.*"}, {"*.ord*"}, "shop", "orders", false},
  };
  for (const Case& c : cases) {
    EXPECT_EQ(TableFilter(c.include, c.exclude).wants_table(c.database, c.table), c.wanted)
        << testing::PrintToString(c.include) << " on " << c.database << "." << c.table;
  }
}

TEST(TableFilter, WantsADatabaseWhileAnyOfItsTablesCouldPass) {
  const TableFilter filter({"shop.orders", "log*"}, {"shop.secrets", "log_old"});
  EXPECT_TRUE(filter.wants_database("shop"));
  EXPECT_TRUE(filter.wants_database("log_new"));
  EXPECT_FALSE(filter.wants_database("log_old"));
  EXPECT_FALSE(filter.wants_database("other"));
}

TEST(TableFilter, IgnoresCaseOnRequest) {
  EXPECT_TRUE(TableFilter({"Shop.Ü*"}, {}).ignoring_case().wants_table("SHOP", "über"));
}

TEST(TableFilter, RefusesWhatIsNoPattern) {
  for (const char* text : {"", ".", "a.", ".b", "a.b.c", "a.b,", "a\\", ".*\\..*"}) {
    EXPECT_THROW(TableFilter({text}, {}), Error) << text;
  }
}

}  // namespace
}  // namespace rowtap

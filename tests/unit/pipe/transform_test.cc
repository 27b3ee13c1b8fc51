#include "pipe/transform.h"

#include <gmock/gmock.h>

#include "base/cache_limit.h"
#include "change/serial.h"
#include "change/value_text.h"
#include "support/refusal.h"

namespace rowtap {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Values = std::vector<Value>;
using enum Operation;

Value number(std::int64_t value) { return Value::of_signed(value); }
Value text(std::string_view value) { return Value::of_string(Value::Kind::kText, value); }

Table users(const std::string& database = "shop", const std::string& name = "users") {
  return {.database = database,
          .name = name,
          .columns = {{.name = "age"},
                      {.name = "id"},
                      {.name = "Émail", .type = ColumnType::kText, .default_literal = "x"}},
          .primary_key = {1},
          .serial = next_serial()};
}

std::shared_ptr<const TransformSettings> read(const std::string& toml) {
  Section pipe = Section::from_text(toml, "a.toml");
  auto settings = read_transform(pipe);
  pipe.reject_unknown_keys();
  return settings;
}

std::string block(const std::string& keys, const std::string& match = "shop.users") {
  return "[[table]]\nmatch = '" + match + "'\n" + keys + '\n';
}

// What the sink gets: `update shop.users (age=1 id=2) (age=2 id=2)`, or nothing.
std::string deliver(Transform& transform, Change change) {
  const bool admitted = transform.admit(change);
  EXPECT_EQ(transform.admit(change), admitted);
  if (!admitted) return {};
  const Change& result = transform.reshape(change);
  Buffer out;
  for (const std::string_view part : {to_string(result.operation), {" "}, result.database, {"."}, result.table_name})
    out.append(part);
  if (!result.new_table_name.empty())
    out.append(" to " + std::string(result.new_database) + '.' + std::string(result.new_table_name));
  for (const Row row : {result.before, result.after}) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      out.append((i == 0 ? " (" : " ") + result.table->columns.at(i).name + '=');
      if (row[i].is_null() || row[i].is_absent()) out.append(row[i].is_null() ? "NULL" : "?");
      append_plain_text(out, row[i]);
    }
    if (!row.empty()) out.push_back(')');
  }
  return std::string(out.text());
}

std::string deliver(const std::string& toml, const Change& change) {
  Transform transform(read(toml), false);
  return deliver(transform, change);
}

Change row_change(Operation operation, const Table& table, const Values& before, const Values& after) {
  return {.operation = operation,
          .table = &table,
          .before = before,
          .after = after,
          .database = table.database,
          .table_name = table.name};
}

std::string deliver(const std::string& toml, Operation operation, const Values& before, const Values& after) {
  return deliver(toml, row_change(operation, users(), before, after));
}

Change ddl(std::string_view table, std::string_view sql, std::string_view new_table = {},
           std::string_view database = "shop") {
  return {.operation = sql.starts_with("TRUNCATE") ? kTruncate : kDdl,
          .drops = sql.starts_with("DROP"),
          .database = database,
          .table_name = table,
          .new_database = new_table.empty() ? "" : database,
          .new_table_name = new_table,
          .sql = sql};
}

const Values kChild{number(17), number(1), text("a")};
const Values kAdult{number(18), number(1), text("a")};
const Values kAgeless{Value::null(), number(1), Value::null()};

TEST(Transform, TurnsAnUpdateAcrossTheConditionIntoAnInsertOrADelete) {
  const std::string adults = block("where = 'age >= 18'\nkeep = ['id', 'age']");
  EXPECT_EQ(deliver(adults, kUpdate, kChild, kAdult), "insert shop.users (age=18 id=1)");
  EXPECT_EQ(deliver(adults, kUpdate, kAdult, kAgeless), "delete shop.users (age=18 id=1)");
  EXPECT_EQ(deliver(adults, kUpdate, kAdult, kAdult), "update shop.users (age=18 id=1) (age=18 id=1)");
  EXPECT_EQ(deliver(adults, kUpdate, kChild, kAgeless), "");
  EXPECT_EQ(deliver(adults, kDelete, kChild, {}), "");
  EXPECT_EQ(deliver(adults, kRead, {}, kChild), "");
  EXPECT_EQ(deliver(adults, kRead, {}, kAdult), "read shop.users (age=18 id=1)");
}

TEST(Transform, ChoosesOperationsAfterTheCondition) {
  const std::string toml =
      "exclude_operations = 'delete'\n" + block("where = 'age >= 18'\noperations = ['INSERT', 'delete']");
  EXPECT_THAT(deliver(toml, kUpdate, kChild, kAdult), testing::StartsWith("insert"));
  EXPECT_EQ(deliver(toml, kUpdate, kAdult, kChild), "");
  EXPECT_EQ(deliver(toml, kUpdate, kAdult, kAdult), "");
  EXPECT_EQ(deliver(toml, ddl("users", "TRUNCATE users")), "");
  EXPECT_EQ(deliver(toml, ddl("other", "TRUNCATE other")), "truncate shop.other");
}

TEST(Transform, DropsTheRowsOfASnapshotOnlyIfToldTo) {
  const std::string inserts = "operations = ['insert']\n";
  for (const std::string& toml : {"snapshot = true\n" + inserts, "recover = 'snapshot'\n" + block(inserts)}) {
    EXPECT_THAT(refusal_of([&] { read(toml); }, ErrorKind::kUsage), HasSubstr("add \"read\""));
  }
  EXPECT_EQ(deliver("snapshot = true\n" + block(inserts + "exclude_operations = 'read'"), kRead, {}, kAdult), "");
}

TEST(Transform, StopsAtAPartialRowThatItCannotJudgeOrDeliver) {
  const auto refusal = [](const std::string& where, const Values& before, const Values& after) {
    return refusal_of([&] { deliver(block("where = '" + where + "'"), kUpdate, before, after); },
                      ErrorKind::kUnsupported);
  };
  const Values key_alone{{}, number(1), {}};
  EXPECT_THAT(refusal("age > 1", key_alone, kAdult),
              HasSubstr("lacks the column `age`, which the condition reads; set binlog_row_image"));
  EXPECT_THAT(refusal("id > 1", key_alone, {{}, number(2), {}}), HasSubstr("as the row enters"));
  EXPECT_EQ(deliver(block("where = 'id = 1'"), kUpdate, key_alone, {number(5), {}, {}}),
            "update shop.users (age=? id=1 Émail=?) (age=5 id=? Émail=?)");
}

TEST(Transform, MasksAndHashesAllButNull) {
  // Test case 2 of RFC 4231.
  const std::string toml = block("hash = 'éMAIL'\nhash_key = 'Jefe'\nmask = {age = '*'}\nrename = {'émail' = 'm'}");
  const Values row{number(1), number(1), text("what do ya want for nothing?")};
  const std::string hidden = " (age=* id=1 m=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843)";
  Transform transform(read(toml), false);
  EXPECT_EQ(deliver(transform, row_change(kUpdate, users(), row, row)), "update shop.users" + hidden + hidden);
  EXPECT_EQ(deliver(transform, row_change(kUpdate, users(), kAgeless, row)),
            "update shop.users (age=NULL id=1 m=NULL)" + hidden);
  EXPECT_EQ(deliver(toml, kDelete, {{}, number(1), {}}, {}), "delete shop.users (age=? id=1 m=?)");
}

TEST(Transform, DescribesTheTableAsTheSinkSeesIt) {
  Transform transform(read(block("drop = 'age'\nhash = ['id']\nhash_key = 'k'\nmask = {'émail' = ''}") +
                           block("as = 'all.*'\nshard_column = 'shard'", "shop")),
                      false);
  const Table table = users();
  const Table& result = transform.reshape(table);
  EXPECT_EQ(result.database + '.' + result.name, "all.users");
  EXPECT_THAT(result.primary_key, ElementsAre(2, 0));
  EXPECT_EQ(result.columns.at(0).declared_type, "varchar(64)");
  EXPECT_EQ(result.columns.at(1).default_literal, std::nullopt);
  EXPECT_GT(result.serial, table.serial);
  const Table other = users("crm");
  EXPECT_EQ(&transform.reshape(other), &other);
}

TEST(Transform, KeepsItsResultWhileOtherTablesAreAdmitted) {
  Transform transform(read(block("rename = {id = 'key'}")), false);
  const Table first = users();
  const Table& result = transform.reshape(first);
  const std::uint64_t serial = result.serial;
  for (std::size_t columns = 0; columns <= kMostCachedColumns; columns += first.columns.size()) {
    const Table table = users();
    Change change = row_change(kInsert, table, {}, kAdult);
    transform.admit(change);
  }
  EXPECT_EQ(result.columns[1].name, "key");
  EXPECT_NE(transform.reshape(first).serial, serial) << "the cache has no bound";
}

TEST(Transform, WithholdsStatementsOfAllTablesIfAnyHidesAColumn) {
  Transform transform(read(block("drop = 'age'")), false);
  const Table table = users("crm");
  Change change = row_change(kInsert, table, {}, kAdult);
  change.sql = "INSERT INTO shop.users VALUES (17, 1, 'a')";
  EXPECT_EQ(transform.reshape(change).sql, "");
}

TEST(Transform, FoldsCaseWithTheServerAndNamesIdleBlocks) {
  Transform transform(read(block("drop = 'age'", "Shop.USERS") + block("drop = 'age'", "shop.user")), true);
  EXPECT_EQ(deliver(transform, row_change(kInsert, users(), {}, kAdult)), "insert shop.users (id=1 Émail=a)");
  EXPECT_THAT(transform.unmatched_blocks().leaks, ElementsAre(HasSubstr("a.toml:5: table.match: no table")));
}

TEST(Transform, OnlyWarnsOfIdleBlocksThatHideNothing) {
  const Transform transform(read(block("where = 'age'") + block("drop = 'age'\noptional = [true, 'age']")), false);
  EXPECT_THAT(transform.unmatched_blocks().leaks, ElementsAre());
  EXPECT_THAT(transform.unmatched_blocks().warnings, ElementsAre(HasSubstr("a.toml:2: table.match: no table")));
}

TEST(Transform, RefusesSettingsThatCannotWork) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"operations = ['inserts']", R"(a.toml:1: operations: the operations are)"},
      {"operations = []", "no operation is left"},
      {"where = 'id = 1'", "belongs in a [[pipe.NAME.table]] block"},
      {"[[table]]\nmach = 'a'", "a.toml:2: table.mach: unknown key; did you mean match?"},
      {"include = 'shop.users'\n" + block("", "users"), "leave users.* out"},
      {"with_sql = true\n" + block("drop = 'age'"), "a.toml:1: with_sql: the text of statements"},
      {"statements = 'emit'\n" + block("keep = 'id'"), "a.toml:1: statements: the text of statements"},
      {block("where = 'age >'"), "a.toml:3: table.where: at the end"},
      {block("where = 'ag > 1'"),
       "a.toml:3: table.where: at character 1 of the condition: shop.users has no column `ag`"},
      {block("masks = {age = ''}"), "did you mean mask?"},
      {block("hash = 'age'"), "needs a secret"},
      {block("hash_key = 'k'\nhahs = 'age'"), "a.toml:4: table.hahs: did you mean hash?"},
      {block("keep = []"), "the list is empty"},
      {block("drop = 'age'\nmask = {AGE = ''}"), "already named at a.toml:3"},
      {block("drop = 'age'\noptional = 'aeg'"), "is in none of"},
      {block("as = 'people'"), R"(must be "db.table")"},
      {block("as = 'shop.u*'"), R"(must be "db.table")"},
      {block("on_shard_loss = 'skip'"), "needs `as`"},
      {block("drop = 'email'"), "a.toml:3: table.drop: shop.users has no column `email` (it has age, id, Émail)"},
      {block("drop = 'id'"), "part of its key"},
      {block("keep = 'age'"), "a.toml:3: table.keep: the column `id` of shop.users is part of its key"},
      {block("mask = {id = '0'}"), "part of its key"},
      {block("rename = {age = 'ID'}"), "two columns named"},
      {block("as = 'a.b'\nshard_column = 'id'"), "two columns named"},
      {block("drop = 'age'", "shop.Users"), "only by case"},
      {block("mask = {age = '1'}") + block("mask = {age = '2'}", "shop"), "already treated otherwise"},
      {block("as = 'a.b'") + block("as = 'a.c'", "shop"), "already named otherwise"},
      {block("rename = {age = 'id', id = 'age'}\ndrop = 'ssn'\noptional = 'SSN'"), "accepted"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT(refusal_of([&] { deliver(c.first, kInsert, {}, kAdult); }), HasSubstr(c.second)) << c.first;
  }
}

TEST(Transform, TakesNoColumnForAbsentWhileNamesAreUnknown) {
  Table table = users();
  table.schema_known = false;
  Transform transform(read(block("drop = 'ssn'\noptional = 'ssn'")), false);
  EXPECT_THAT(refusal_of([&] { transform.reshape(table); }), HasSubstr("unknown"));
}

TEST(Transform, StopsAtDdlThatWouldShowAHiddenColumn) {
  const std::string toml = "exclude_operations = 'ddl'\nexclude = 'shop.old'\n" + block("drop = ['ssn', 'tax_id']");
  const auto refusal = [&](const Change& change) { return refusal_of([&] { deliver(toml, change); }); };
  for (const char* sql :
       {"ALTER TABLE users CHANGE ssn was_ssn INT, ADD ssn INT", "alter table users rename column `SSN` to x",
        "ALTER TABLE users CHANGE COLUMN IF EXISTS shop.users.ssn users.x INT",
        "ALTER TABLE users /*M!100500 RENAME COLUMN \"ssn\" TO \"x\" */",
        "ALTER TABLE users COMMENT '\\', CHANGE ssn x INT"}) {
    EXPECT_THAT(refusal(ddl("users", sql)), HasSubstr("DDL renames the hidden column")) << sql;
  }
  for (const char* sql : {"ALTER TABLE users CHANGE ssn SSN TEXT", "ALTER TABLE users RENAME COLUMN ssn TO tax_id",
                          "ALTER TABLE users COMMENT 'change ssn x', RENAME INDEX ssn TO x"}) {
    EXPECT_EQ(refusal(ddl("users", sql)), "accepted") << sql;
  }
  EXPECT_THAT(refusal(ddl("users", "RENAME TABLE users TO people", "people")), HasSubstr("would be shown"));
  EXPECT_EQ(refusal(ddl("users", "RENAME TABLE users TO old", "old")), "accepted");
}

TEST(Transform, NeverPassesTheLossOfOneShardForThatOfAll) {
  const auto shards = [](const std::string& keys) {
    return block("as = 'shop.orders'\n" + keys, "shop.orders_*, eu.orders");
  };
  for (const Change& change :
       {ddl("orders_1", "TRUNCATE orders_1"), ddl("orders_1", "DROP TABLE orders_1"), ddl("orders", "TRUNCATE orders"),
        ddl("orders_1", "RENAME TABLE orders_1 TO old", "old"), ddl("new", "RENAME TABLE new TO orders_1", "orders_1"),
        ddl("", "DROP DATABASE shop"), ddl("", "DROP DATABASE eu", "", "eu")}) {
    EXPECT_THAT(refusal_of([&] { deliver(shards(""), change); }, ErrorKind::kUnsupported), HasSubstr("on_shard_loss"))
        << change.sql;
    EXPECT_EQ(deliver(shards("on_shard_loss = 'skip'"), change), "") << change.sql;
  }
  EXPECT_EQ(deliver(shards(""), ddl("orders_1", "ALTER TABLE orders_1 DROP x")), "ddl shop.orders");
  EXPECT_EQ(deliver(shards(""), ddl("users", "DROP TABLE users")), "ddl shop.users");
  EXPECT_EQ(deliver(shards(""), ddl("", "DROP DATABASE crm", "", "crm")), "ddl crm.");
  EXPECT_EQ(deliver(block("as = '*.orders'", "*.orders_*"), ddl("", "DROP DATABASE shop")), "ddl shop.");

  const std::string one = block("as = 'crm.people'\non_shard_loss = 'deliver'");
  EXPECT_EQ(deliver(one, ddl("users", "TRUNCATE users")), "truncate crm.people");
  EXPECT_EQ(deliver(one, ddl("new", "RENAME TABLE new TO users", "users")), "ddl shop.new to crm.people");
}

}  // namespace
}  // namespace rowtap

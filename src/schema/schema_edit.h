#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "schema/statement.h"
#include "schema/table_definition.h"

// What a DDL statement says, before it meets the catalog.
namespace rowtap {

struct Literal {
  enum class Kind : std::uint8_t { kText, kNumber, kBytes };

  Kind kind = Kind::kText;
  // UTF-8, but for kBytes.
  std::string text;
  // What a binary column would store.
  std::string bytes;
  // It has a backslash, and the sql_mode under which the server read it is not known.
  bool has_doubtful_escapes = false;
};

struct TypeSpec {
  // kChar, kVarChar and kText also stand for their binary kin until the character set is known.
  ColumnType type = ColumnType::kInt;
  // The numbers in parentheses.
  std::optional<std::uint32_t> length;
  std::optional<std::uint32_t> scale;
  // Of TEXT and BLOB types whose name gives their size.
  std::uint32_t max_bytes = 0;
  // As the server shows a type that takes no arguments: `point`, `date`.
  std::string name;
  bool is_unsigned = false;
  bool zerofill = false;
  // The attribute BINARY, which picks a collation only.
  bool binary_collation = false;
  // Empty: the table's.
  std::string charset;
  // The column says utf8mb3, and not its alias utf8.
  bool spells_utf8mb3 = false;
  std::vector<Literal> labels;
};

// ADD, CHANGE or MODIFY, or a column of CREATE TABLE.
struct ColumnSpec {
  std::string name;
  TypeSpec type;
  ColumnTraits traits;
  std::optional<bool> nullable;
  bool generated = false;
  bool invisible = false;
  bool with_system_versioning = false;
  std::optional<Literal> default_value;

  // The column that this one replaces.
  std::optional<std::string> replaces;
  bool first = false;
  std::optional<std::string> after;
  // IF NOT EXISTS for a new column, IF EXISTS for a replacement.
  bool conditional = false;
};

// RENAME COLUMN and ALTER COLUMN.
struct ColumnTweak {
  std::string column;
  bool if_exists = false;
  std::optional<std::string> new_name;
  std::optional<bool> invisible;
  bool sets_default = false;
  std::optional<Literal> default_value;
};

struct KeySpec {
  // The name is empty if the server is to choose it.
  Key key;
  bool if_not_exists = false;
  bool or_replace = false;
  bool using_hash = false;

  // The name of the foreign key that asks for this key.
  std::string constraint;
};

struct Removal {
  enum class Kind : std::uint8_t { kColumn, kKey, kConstraint, kForeignKey, kPeriod };

  Kind kind;
  std::string name;
  bool if_exists = false;
};

struct KeyRename {
  std::string from;
  std::string to;
};

// The clauses of one ALTER TABLE. CREATE TABLE is the same, done to an empty table.
struct TableChanges {
  std::vector<ColumnSpec> columns;
  std::vector<ColumnTweak> tweaks;
  std::vector<KeySpec> keys;
  std::vector<KeyRename> key_renames;
  std::vector<Removal> removals;
  std::vector<std::string> checks;
  std::optional<Period> period;
  bool period_if_not_exists = false;
  // An empty name stands for DEFAULT, the database's.
  std::optional<std::string> charset;
  std::optional<std::string> convert_to;
  // The table option COLLATE DEFAULT.
  bool default_collation = false;
  std::optional<std::string> engine;
  std::optional<bool> system_versioned;
  std::optional<bool> sequence;
  // The text is the server's rendering of a table, which has a question mark for what utf8mb3 can't hold.
  bool rendered = false;
  // CREATE TABLE … LIKE
  bool copies = false;
};

struct CreateMode {
  bool or_replace = false;
  bool if_not_exists = false;
  bool temporary = false;
};

struct CreateDatabase {
  std::string name;
  CreateMode mode;
  // Empty if not known.
  std::string charset;
};

struct AlterDatabase {
  std::string name;
  std::string charset;
};

struct DropDatabase {
  std::string name;
};

struct CreateTable {
  ObjectName name;
  CreateMode mode;
  TableDefinition::Kind kind = TableDefinition::Kind::kTable;
  std::optional<ObjectName> like;
  TableChanges changes;
};

struct AlterTable {
  ObjectName name;
  bool if_exists = false;
  TableChanges changes;
  std::optional<ObjectName> rename_to;
  // MariaDB's CONVERT PARTITION … TO TABLE and CONVERT TABLE … TO PARTITION.
  std::optional<ObjectName> split_off;
  std::optional<ObjectName> absorbed;
};

// The database whose character set DEFAULT means. For MySQL's CONVERT TO, that is the session's and not the table's.
inline const std::string& default_charset_source(const AlterTable& alter, const StatementContext& context) {
  const bool is_sessions = alter.changes.convert_to == "" && !context.server.is_mariadb();
  return is_sessions ? context.default_database : alter.name.database;
}

struct RenameTables {
  struct Pair {
    ObjectName from;
    ObjectName to;
  };
  std::vector<Pair> pairs;
  bool if_exists = false;
};

struct DropTables {
  std::vector<ObjectName> names;
  // DROP VIEW and DROP SEQUENCE leave other kinds alone; DROP TABLE leaves views alone.
  TableDefinition::Kind kind = TableDefinition::Kind::kTable;
  bool temporary = false;
  bool if_exists = false;
};

// DDL whose outcome can't be told from its text.
struct Obscure {
  std::vector<ObjectName> names;
  CreateMode mode;
  std::string reason;
};

struct SchemaEdit {
  using Action = std::variant<CreateDatabase, AlterDatabase, DropDatabase, CreateTable, AlterTable, RenameTables,
                              DropTables, Obscure>;
  StatementContext context;
  Action action;
};

}  // namespace rowtap

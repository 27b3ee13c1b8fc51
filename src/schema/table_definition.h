#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/server_version.h"
#include "rowtap/table.h"

namespace rowtap {

// UTF-8. An empty `table` names the database itself.
struct ObjectName {
  std::string database;
  std::string table;

  auto operator<=>(const ObjectName&) const = default;
};

// What later DDL and the row's layout depend on, beyond Column.
struct ColumnTraits {
  enum class Versioning : std::uint8_t { kNone, kRowStart, kRowEnd };

  Versioning versioning = Versioning::kNone;
  bool is_virtual = false;
  bool auto_increment = false;
  // MariaDB's COMPRESSED.
  bool compressed = false;

  bool operator==(const ColumnTraits&) const = default;
};

struct KeyPart {
  // Empty for an expression.
  std::string column;
  // In characters; 0 for the whole column.
  std::uint32_t prefix = 0;
  // Kept only for MySQL 8, where such a key doesn't replace an implicit one.
  bool descending = false;

  bool operator==(const KeyPart&) const = default;
};

struct Key {
  enum class Kind : std::uint8_t { kPrimary, kUnique, kPlain, kFullText, kSpatial };

  std::string name;
  Kind kind = Kind::kPlain;
  std::vector<KeyPart> parts;
  // Made by the server for a foreign key; it gives way to any key that starts with the same columns.
  bool implicit = false;
  // Read from a server or a dump, which don't tell.
  bool may_be_implicit = false;
  // This unique key got its name from an implicit key that gave way. A RENAME KEY that failed, and so was not logged,
  // can make the server keep the implicit key, and then the name means that one.
  bool name_inherited = false;
  // MariaDB keeps this unique key as a hash in a hidden column.
  bool long_hash = false;
  // It ends with the columns of the table's period.
  bool without_overlaps = false;

  [[nodiscard]] bool is_unique() const noexcept { return kind == Kind::kPrimary || kind == Kind::kUnique; }
  bool operator==(const Key&) const = default;
};

// MariaDB's DROP CONSTRAINT takes a check of that name, else a foreign key, and only else a unique key.
struct NamedConstraints {
  std::vector<std::string> checks;
  std::vector<std::string> foreign_keys;

  bool operator==(const NamedConstraints&) const = default;
};

// MariaDB's application-time period.
struct Period {
  std::string name;
  std::string start;
  std::string end;

  bool operator==(const Period&) const = default;
};

// An ENUM or SET label whose text may not be the stored one.
struct DoubtfulLabel {
  std::size_t column;
  std::size_t label;

  auto operator<=>(const DoubtfulLabel&) const = default;
};

// All that is tracked of one table.
struct TableDefinition {
  enum class Kind : std::uint8_t { kTable, kView, kSequence };

  Kind kind = Kind::kTable;
  // Those that information_schema.COLUMNS lists.
  std::vector<Column> columns;
  // One for each of `columns`.
  std::vector<ColumnTraits> traits;
  // Ascending.
  std::vector<DoubtfulLabel> doubtful_labels;
  // In the server's order.
  std::vector<Key> keys;
  // The order or the names of unique keys may not be the server's. An ALTER that makes this matter doesn't fit.
  bool keys_uncertain = false;
  NamedConstraints constraints;
  // For columns added later. Empty if not known.
  std::string charset;
  // In lower case. Empty if not known.
  std::string engine;
  Flavor flavor = Flavor::kMySql;
  bool system_versioned = false;
  std::optional<Period> period;

  // Ignores case, as the server does.
  [[nodiscard]] std::optional<std::size_t> column_index(std::string_view name) const;

  [[nodiscard]] bool is_innodb() const { return engine.empty() || engine == "innodb"; }

  // The primary key, or the unique key that stands for it; null if there is neither.
  [[nodiscard]] const Key* identifying_key() const;
  // Indexes into `columns`, as Table::primary_key.
  [[nodiscard]] std::vector<std::size_t> primary_key() const;

  // What a logged row holds besides `columns`.
  struct RowLayout {
    // For each logged column its index in `columns`, or nothing for a hidden one.
    std::vector<std::optional<std::size_t>> logged;
    // Up to this many more hidden columns may follow: those of functional indexes and of MariaDB's long unique keys.
    std::size_t max_hidden_tail = 0;
    // In a system-versioned table, the index in `logged` of the column that tells history rows from current ones.
    std::optional<std::size_t> row_end;
  };
  [[nodiscard]] RowLayout row_layout() const;

  bool operator==(const TableDefinition&) const = default;
};

// Whether two names of columns, keys or constraints are the same to the server.
bool same_name(std::string_view left, std::string_view right);

}  // namespace rowtap

#include "mysql/catalog_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "base/words.h"
#include "charset/charset.h"
#include "mysql/label_reader.h"
#include "mysql/listed_column.h"
#include "mysql/literal.h"
#include "mysql/read_grants.h"
#include "rowtap/error.h"
#include "schema/ascii.h"
#include "schema/table_builder.h"

namespace rowtap {
namespace {

using Cells = Connection::Cells;
using Kind = TableDefinition::Kind;

// Each costs a query, and the order of a table's unique keys matters only once it loses its primary key.
constexpr std::size_t kMaxOptionalLookups = 1000;
// More than any table has of columns or key parts.
constexpr std::size_t kMaxOrdinal = 8192;

std::string_view text(Cells cells, std::size_t index) { return index < cells.size() ? cells[index].value_or("") : ""; }

std::uint32_t number(Cells cells, std::size_t index) {
  const std::string_view digits = text(cells, index);
  std::uint32_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

// The element at a position that counts from 1. Rows come in no certain order.
template <typename T>
T& at_ordinal(std::vector<T>& list, std::size_t ordinal) {
  ordinal = std::clamp<std::size_t>(ordinal, 1, kMaxOrdinal);
  if (list.size() < ordinal) list.resize(ordinal);
  return list[ordinal - 1];
}

std::string hex_list(const std::vector<std::string>& names) {
  std::string list = "x''";
  for (const std::string& name : names) list += ',' + hex_literal(name);
  return list;
}

Key::Kind key_kind(std::string_view name, bool unique, std::string_view type) {
  if (unique) return name == "PRIMARY" ? Key::Kind::kPrimary : Key::Kind::kUnique;
  if (type == "FULLTEXT") return Key::Kind::kFullText;
  return type == "SPATIAL" ? Key::Kind::kSpatial : Key::Kind::kPlain;
}

// Names are matched here and not in SQL, where older servers compare them without regard to case.
class CatalogReader {
 public:
  explicit CatalogReader(Connection& connection)
      : connection_(connection), server_(connection.version()), grants_(connection) {}

  Catalog read(const std::function<bool(const std::string&)>& wanted) {
    return read_databases(wanted) ? read_definitions() : catalog_;
  }

  TableEntry read_one(const ObjectName& name, bool lower_case_table_names) {
    catalog_.set({.lower_case_table_names = lower_case_table_names});
    condition_ = fmt::format("TABLE_SCHEMA = _utf8mb3 {} AND TABLE_NAME = _utf8mb3 {}", hex_literal(name.database),
                             hex_literal(name.table));
    return read_definitions().table(name);
  }

 private:
  Catalog read_definitions() {
    if (server_.is_mysql_from(80030)) connection_.query("SET show_gipk_in_create_table_and_information_schema = ON");
    read_tables();
    if (!drafts_.empty()) {
      read_columns();
      read_keys();
    }
    while (!drafts_.empty()) {
      auto node = drafts_.extract(drafts_.begin());
      catalog_.put(finish(node.key(), node.mapped()));
    }
    return catalog_;
  }

  struct Draft {
    TableDefinition table;
    std::vector<TrackedColumn> columns;
    std::string problem;
  };

  [[nodiscard]] std::string charset_of(std::string_view collation) const {
    const Charset* charset = Charset::of_collation(collation, server_.flavor);
    return charset == nullptr ? std::string() : std::string(charset->name());
  }

  // False if none is wanted.
  bool read_databases(const std::function<bool(const std::string&)>& wanted) {
    const bool folds = connection_.query("SELECT @@lower_case_table_names").at(0).at(0) != "0";
    catalog_.set({.lower_case_table_names = folds, .complete = grants_.covers_server()});
    std::vector<std::string> taken;
    for (const auto& row :
         connection_.query("SELECT SCHEMA_NAME, DEFAULT_COLLATION_NAME FROM information_schema.SCHEMATA")) {
      DatabaseEntry entry{.name = row.at(0).value_or("")};
      const bool is_taken = entry.name != "information_schema" && wanted(entry.name);
      if (is_taken) taken.push_back(entry.name);
      entry.presence = Presence::kPresent;
      entry.charset = charset_of(row.at(1).value_or(""));
      entry.complete = is_taken && grants_.covers({entry.name, {}});
      catalog_.put(std::move(entry));
    }
    condition_ = fmt::format("CAST(TABLE_SCHEMA AS BINARY) IN ({})", hex_list(taken));
    return !taken.empty();
  }

  void select(std::string_view fields, std::string_view view, const std::function<void(Cells)>& visit) {
    connection_.for_each_row(fmt::format("SELECT TABLE_SCHEMA, TABLE_NAME, {} FROM information_schema.{} WHERE {}",
                                         fields, view, condition_),
                             visit);
  }

  // Null for a view, and for a table that was made after the tables were listed.
  Draft* draft_of(Cells cells) {
    if (last_ == drafts_.end() || last_->first.table != text(cells, 1) || last_->first.database != text(cells, 0)) {
      last_ = drafts_.find({std::string(text(cells, 0)), std::string(text(cells, 1))});
    }
    return last_ == drafts_.end() || last_->second.table.kind == Kind::kView ? nullptr : &last_->second;
  }

  void read_tables() {
    select("TABLE_TYPE, ENGINE, TABLE_COLLATION", "TABLES", [&](Cells cells) {
      const std::string_view type = text(cells, 2);
      if (type.find("TEMPORARY") != std::string_view::npos) return;
      TableDefinition& table = drafts_[{std::string(text(cells, 0)), std::string(text(cells, 1))}].table;
      table.kind = type.ends_with("VIEW") ? Kind::kView : type == "SEQUENCE" ? Kind::kSequence : Kind::kTable;
      table.system_versioned = type == "SYSTEM VERSIONED";
      table.flavor = server_.flavor;
      table.engine = to_lower(text(cells, 3));
      table.charset = charset_of(text(cells, 4));
    });
  }

  void read_columns() {
    ListedColumnReader reader(server_);
    const std::string fields = fmt::format(
        "ORDINAL_POSITION, COLUMN_NAME, COLUMN_TYPE, CHARACTER_SET_NAME, IS_NULLABLE, COLUMN_DEFAULT, EXTRA, {}",
        server_.is_mariadb_from(100300) ? "LEFT(GENERATION_EXPRESSION, 10)" : "NULL");
    select(fields, "COLUMNS", [&](Cells cells) {
      Draft* draft = draft_of(cells);
      if (draft == nullptr || cells.size() < 10) return;
      try {
        at_ordinal(draft->columns, number(cells, 2)) =
            reader.read({text(cells, 3), text(cells, 4), text(cells, 5), text(cells, 6) == "YES", cells[7],
                         text(cells, 8), text(cells, 9)});
      } catch (const Error& error) {
        draft->problem = fmt::format("the type of its column '{}' is not understood: {}", text(cells, 3), error.what());
      }
    });
  }

  void read_keys() {
    // For INDEX_TYPE, other servers open each table in its engine, which takes ten times as long as all the rest.
    const std::string fields = fmt::format("INDEX_NAME, NON_UNIQUE, {}, SEQ_IN_INDEX, COLUMN_NAME, SUB_PART",
                                           server_.is_mysql_from(80000) ? "INDEX_TYPE" : "NULL");
    select(fields, "STATISTICS", [&](Cells cells) {
      Draft* draft = draft_of(cells);
      if (draft == nullptr) return;
      std::vector<Key>& keys = draft->table.keys;
      auto key = std::ranges::find(keys, text(cells, 2), &Key::name);
      if (key == keys.end()) {
        key = keys.insert(keys.end(), {.name = std::string(text(cells, 2))});
        key->kind = key_kind(key->name, number(cells, 3) == 0, text(cells, 4));
        key->may_be_implicit = key->kind == Key::Kind::kPlain;
      }
      const bool has_prefix = key->kind != Key::Kind::kSpatial;
      at_ordinal(key->parts, number(cells, 5)) = {std::string(text(cells, 6)), has_prefix ? number(cells, 7) : 0};
    });
  }

  // Null if the table is gone, closed to the account, or not understood.
  std::shared_ptr<const TableDefinition> show_create_table(const ObjectName& name) {
    Catalog scratch;
    try {
      const auto rows = connection_.query(
          fmt::format("SHOW CREATE TABLE {}.{}", quoted_name(name.database), quoted_name(name.table)));
      if (rows.empty() || rows.front().size() < 2) return nullptr;
      const Statement statement = parse_statement(rows.front()[1].value_or(""), {.server = server_, .from_dump = true});
      scratch.apply(statement);
      return statement.subjects.empty() ? nullptr : scratch.find(statement.subjects.front().name);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kConnection) throw;
      return nullptr;
    }
  }

  // MySQL 8 lists keys in no useful order, and MariaDB lists no hashes, periods or names of checks. All these
  // decide which unique key stands for a missing primary key.
  bool complete_keys(const ObjectName& name, TableDefinition& table) {
    const auto unique_keys = std::ranges::count(table.keys, Key::Kind::kUnique, &Key::kind);
    const bool has_primary_key = std::ranges::count(table.keys, Key::Kind::kPrimary, &Key::kind) > 0;
    const bool is_unordered = server_.is_mysql_from(80000) && unique_keys > 1;
    if (!is_unordered && !(server_.is_mariadb() && unique_keys > 0 && !has_primary_key)) return true;
    const auto shown = has_primary_key && ++optional_lookups_ > kMaxOptionalLookups ? nullptr : show_create_table(name);
    if (!shown) {
      table.keys_uncertain = true;
      return has_primary_key;
    }
    table.keys = shown->keys;
    table.constraints = shown->constraints;
    table.period = shown->period;
    return true;
  }

  // Empty if the table is now whole.
  std::string assemble(const ObjectName& name, Draft& draft) {
    TableDefinition& table = draft.table;
    if (!grants_.covers(name)) return "the account may not SELECT all its columns";
    if (!draft.problem.empty()) {
      // MySQL 5.7 cuts COLUMN_TYPE short at a label that is not UTF-8.
      const auto shown = show_create_table(name);
      if (!shown) return draft.problem;
      table = *shown;
      doubt_question_marks(table);
      return {};
    }
    table.columns.reserve(draft.columns.size());
    for (TrackedColumn& column : draft.columns) append_column(table, std::move(column));
    // MariaDB counts a hidden row_end among a key's parts without listing it.
    if (server_.is_mariadb()) {
      for (Key& key : table.keys) std::erase(key.parts, KeyPart());
    }
    if (!complete_keys(name, table)) return "the server did not show its keys";
    const auto is_gap = [](const Column& column) { return column.name.empty(); };
    const auto has_stray_part = [&](const Key& key) {
      return std::ranges::any_of(
          key.parts, [&](const KeyPart& part) { return !part.column.empty() && !table.column_index(part.column); });
    };
    if (table.columns.empty() || std::ranges::any_of(table.columns, is_gap) ||
        std::ranges::any_of(table.keys, has_stray_part)) {
      return "the server did not list all its columns";
    }
    return {};
  }

  TableEntry finish(const ObjectName& name, Draft& draft) {
    TableEntry entry{.name = name, .presence = Presence::kPresent};
    if (draft.table.kind != Kind::kView) entry.reason = assemble(name, draft);
    if (!entry.reason.empty()) return entry;
    resolve_doubtful_labels(connection_, name, draft.table);
    entry.definition = std::make_shared<const TableDefinition>(std::move(draft.table));
    return entry;
  }

  Connection& connection_;
  ServerVersion server_;
  ReadGrants grants_;
  std::string condition_;
  std::map<ObjectName, Draft> drafts_;
  std::map<ObjectName, Draft>::iterator last_ = drafts_.end();
  std::size_t optional_lookups_ = 0;
  Catalog catalog_;
};

}  // namespace

Catalog read_catalog(Connection& connection, const std::function<bool(const std::string&)>& wanted) {
  return CatalogReader(connection).read(wanted);
}

TableEntry read_table(Connection& connection, const ObjectName& name, bool lower_case_table_names) {
  return CatalogReader(connection).read_one(name, lower_case_table_names);
}

std::vector<ObjectName> tables_under_ddl(Connection& connection) {
  std::vector<ObjectName> names;
  if (!connection.version().is_mysql_from(80000)) return names;
  try {
    connection.for_each_row(
        // An instant ALTER commits under a weaker lock on its table than other DDL.
        "SELECT DISTINCT OBJECT_SCHEMA, OBJECT_NAME FROM performance_schema.metadata_locks "
        "WHERE OBJECT_TYPE IN ('TABLE', 'SCHEMA') AND LOCK_STATUS = 'GRANTED' AND (LOCK_TYPE = 'EXCLUSIVE' OR "
        "LOCK_TYPE IN ('SHARED_UPGRADABLE', 'SHARED_NO_WRITE', 'SHARED_NO_READ_WRITE') AND OWNER_THREAD_ID IN "
        "(SELECT OWNER_THREAD_ID FROM performance_schema.metadata_locks WHERE OBJECT_TYPE = 'COMMIT'))",
        [&](Cells cells) {
          names.push_back({std::string(text(cells, 0)), std::string(text(cells, 1))});
        });
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kConnection) throw;
  }
  return names;
}

}  // namespace rowtap

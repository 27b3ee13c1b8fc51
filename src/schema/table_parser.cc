#include "schema/table_parser.h"

#include "base/fail.h"
#include "schema/element_parser.h"
#include "schema/type_parser.h"

namespace rowtap {
namespace {

bool at_query(TokenCursor& in) {
  std::size_t ahead = 0;
  while (in.at("(", ahead)) ++ahead;
  if (in.at("WITH SYSTEM VERSIONING", ahead)) return false;
  return in.at("SELECT|WITH|TABLE|VALUES ROW|VALUES (", ahead);
}

void parse_elements(TokenCursor& in, TableChanges& changes, bool if_not_exists) {
  do {
    parse_table_element(in, changes, if_not_exists);
  } while (in.accept(","));
  in.expect(")");
}

void parse_add(TokenCursor& in, TableChanges& changes) {
  if (in.accept("SYSTEM VERSIONING")) {
    changes.system_versioned = true;
    return;
  }
  const bool is_column = in.accept("COLUMN");
  const bool if_not_exists = in.accept("IF NOT EXISTS");
  if (in.accept("(")) {
    parse_elements(in, changes, if_not_exists);
  } else if (is_column) {
    parse_column(in, {.conditional = if_not_exists}, changes);
  } else {
    parse_table_element(in, changes, if_not_exists);
  }
}

void parse_drop(TokenCursor& in, TableChanges& changes) {
  using enum Removal::Kind;
  if (in.accept("SYSTEM VERSIONING")) {
    changes.system_versioned = false;
    return;
  }
  if (in.accept("PRIMARY KEY")) {
    changes.removals.push_back({kKey, "PRIMARY"});
    return;
  }
  Removal removal{kColumn};
  if (in.accept("KEY|INDEX")) {
    removal.kind = kKey;
  } else if (in.accept("FOREIGN KEY|CHECK")) {
    removal.kind = kForeignKey;
  } else if (in.accept("CONSTRAINT")) {
    removal.kind = kConstraint;
  } else if (in.accept("PERIOD FOR|PERIOD IF EXISTS FOR")) {
    removal.kind = kPeriod;
  } else {
    in.accept("COLUMN");
  }
  removal.if_exists = in.accept("IF EXISTS");
  removal.name = in.column_name();
  in.accept("RESTRICT|CASCADE");
  changes.removals.push_back(std::move(removal));
}

void parse_replacement(TokenCursor& in, TableChanges& changes, bool has_new_name) {
  in.accept("COLUMN");
  ColumnSpec column{.conditional = in.accept("IF EXISTS")};
  const std::size_t name_position = in.position();
  column.replaces = in.column_name();
  if (!has_new_name) in.rewind(name_position);
  parse_column(in, std::move(column), changes);
}

void parse_alter_clause(TokenCursor& in, TableChanges& changes) {
  if (in.accept("INDEX|KEY|CHECK|CONSTRAINT")) {
    in.accept("IF EXISTS");
    in.name();
    in.expect("VISIBLE|INVISIBLE|IGNORED|NOT IGNORED|ENFORCED|NOT ENFORCED");
    return;
  }
  in.accept("COLUMN");
  ColumnTweak tweak;
  tweak.if_exists = in.accept("IF EXISTS");
  tweak.column = in.column_name();
  if (in.accept("SET DEFAULT")) {
    tweak.sets_default = true;
    tweak.default_value = parse_default_value(in);
  } else if (in.accept("DROP DEFAULT")) {
    tweak.sets_default = true;
  } else {
    tweak.invisible = in.at("SET INVISIBLE");
    in.expect("SET VISIBLE|SET INVISIBLE");
  }
  changes.tweaks.push_back(std::move(tweak));
}

void parse_rename(TokenCursor& in, AlterTable& alter) {
  const bool is_column = in.accept("COLUMN");
  if (!is_column && !in.accept("INDEX|KEY")) {
    in.accept("TO|AS|=");
    alter.rename_to = in.table_name();
    return;
  }
  const bool if_exists = in.accept("IF EXISTS");
  std::string from = in.column_name();
  in.expect("TO");
  if (is_column) {
    alter.changes.tweaks.push_back({.column = std::move(from), .if_exists = if_exists, .new_name = in.column_name()});
  } else {
    alter.changes.key_renames.push_back({std::move(from), in.column_name()});
  }
}

void parse_convert(TokenCursor& in, AlterTable& alter) {
  if (in.accept("PARTITION")) {
    in.name();
    in.expect("TO TABLE");
    alter.split_off = in.table_name();
  } else if (in.accept("TABLE")) {
    alter.absorbed = in.table_name();
    in.expect("TO PARTITION");
    in.skip_to_end();
  } else {
    in.expect("TO CHARACTER SET|TO CHAR SET|TO CHARSET");
    alter.changes.convert_to = parse_charset_name(in);
    if (!in.accept("COLLATE")) return;
    if (auto charset = parse_collation_name(in)) alter.changes.convert_to = std::move(charset);
  }
}

// Nothing that shapes a row can follow these, and their lists have commas of their own.
bool at_partition_clause(TokenCursor& in) {
  if (in.at("PARTITION BY|REMOVE PARTITIONING|UPGRADE PARTITIONING")) return true;
  return in.at("PARTITION", 1) &&
         in.at(
             "ADD|DROP|DISCARD|IMPORT|TRUNCATE|COALESCE|REORGANIZE|EXCHANGE|ANALYZE|CHECK|OPTIMIZE|REBUILD|REPAIR|"
             "SECONDARY_LOAD|SECONDARY_UNLOAD");
}

void parse_clause(TokenCursor& in, AlterTable& alter) {
  TableChanges& changes = alter.changes;
  if (at_partition_clause(in)) {
    in.skip_to_end();
  } else if (in.accept("ADD")) {
    parse_add(in, changes);
  } else if (in.accept("DROP")) {
    parse_drop(in, changes);
  } else if (in.accept("CHANGE")) {
    parse_replacement(in, changes, true);
  } else if (in.accept("MODIFY")) {
    parse_replacement(in, changes, false);
  } else if (in.accept("ALTER")) {
    parse_alter_clause(in, changes);
  } else if (in.accept("RENAME")) {
    parse_rename(in, alter);
  } else if (in.accept("CONVERT")) {
    parse_convert(in, alter);
  } else if (in.accept("ORDER BY")) {
    // The list of columns takes every comma that follows.
    do {
      in.column_name();
      in.accept("ASC|DESC");
    } while (in.accept(","));
  } else if (!in.accept("FORCE|ENABLE KEYS|DISABLE KEYS|DISCARD TABLESPACE|IMPORT TABLESPACE|WITH VALIDATION|"
                        "WITHOUT VALIDATION|SECONDARY_LOAD|SECONDARY_UNLOAD")) {
    if (!parse_table_option(in, changes)) in.reject();
    while (parse_table_option(in, changes)) continue;
  }
}

}  // namespace

bool parse_create_table_body(TokenCursor& in, CreateTable& create) {
  if (in.at("LIKE|( LIKE")) {
    const bool enclosed = in.accept("(");
    in.take();
    create.like = in.table_name();
    if (enclosed) in.expect(")");
    in.expect_end();
    return true;
  }
  if (!at_query(in) && in.accept("(")) parse_elements(in, create.changes, false);
  bool partitioned = false;
  while (!in.at_end()) {
    if (at_query(in) || in.at("AS|IGNORE|REPLACE")) return false;
    partitioned |= in.accept("PARTITION BY");
    if (partitioned) {
      in.skip();
    } else if (!in.accept(",") && !parse_table_option(in, create.changes)) {
      in.reject();
    }
  }
  in.expect_end();
  return true;
}

void parse_alter_table_body(TokenCursor& in, AlterTable& alter) {
  skip_lock_wait(in);
  while (!in.at_end()) {
    parse_clause(in, alter);
    if (!in.at_end() && !at_partition_clause(in)) in.expect(",");
  }
  in.expect_end();
  if (alter.changes.convert_to && alter.changes.default_collation) {
    fail(ErrorKind::kSchema, "COLLATE DEFAULT next to CONVERT TO leaves the table's character set open");
  }
}

}  // namespace rowtap

#include "schema/element_parser.h"

#include "schema/ascii.h"
#include "schema/type_parser.h"

namespace rowtap {
namespace {

// Options of engines, and those of later versions, look like this.
bool skip_assignment(TokenCursor& in) {
  if (!in.at_name() || !in.at("=", 1)) return false;
  in.take();
  in.take();
  in.skip();
  return true;
}

void skip_group(TokenCursor& in) {
  if (!in.at("(")) in.reject();
  in.skip();
}

// What follows REFERENCES.
void skip_reference(TokenCursor& in) {
  in.table_name();
  if (in.at("(")) in.skip();
  if (in.accept("MATCH")) in.take();
  while (in.at("ON DELETE|ON UPDATE") && in.at("RESTRICT|CASCADE|SET|NO ACTION", 2)) {
    in.accept("ON DELETE|ON UPDATE");
    in.expect("RESTRICT|CASCADE|SET NULL|SET DEFAULT|NO ACTION");
  }
}

// One term of an expression that has no parentheses around it: a call, a name, a variable or CASE … END.
void skip_term(TokenCursor& in) {
  if (in.accept("CASE")) {
    for (std::size_t depth = 1; depth > 0; in.skip()) {
      if (in.at("CASE")) ++depth;
      if (in.at("END")) --depth;
    }
  } else if (in.accept("NEXT VALUE FOR|PREVIOUS VALUE FOR")) {
    in.table_name();
  } else if (in.at("(")) {
    in.skip();
  } else {
    while (in.accept("@")) continue;
    if (!in.literal()) in.column_name();
    if (in.at("(")) in.skip();
  }
}

struct InlineKeys {
  bool primary = false;
  bool unique = false;
  bool foreign = false;
  std::string constraint;
};

bool parse_generation(TokenCursor& in, ColumnSpec& column) {
  if (in.accept("GENERATED ALWAYS AS|AS")) {
    if (in.at("ROW")) {
      column.traits.versioning =
          in.at("ROW START") ? ColumnTraits::Versioning::kRowStart : ColumnTraits::Versioning::kRowEnd;
      in.expect("ROW START|ROW END");
      column.nullable = false;
    } else {
      skip_group(in);
      column.traits.is_virtual = true;
    }
    column.generated = true;
  } else if (in.accept("STORED|PERSISTENT")) {
    column.traits.is_virtual = false;
  } else {
    return in.accept("VIRTUAL");
  }
  return true;
}

bool parse_column_constraint(TokenCursor& in, ColumnSpec& column, InlineKeys& keys) {
  if (in.accept("NOT NULL")) {
    in.accept("ENABLE");
    column.nullable = false;
  } else if (in.accept("NULL")) {
    column.nullable = true;
  } else if (in.accept("AUTO_INCREMENT")) {
    column.traits.auto_increment = true;
    column.nullable = false;
  } else if (in.accept("SERIAL DEFAULT VALUE")) {
    column.traits.auto_increment = true;
    column.nullable = false;
    keys.unique = true;
  } else if (in.accept("PRIMARY KEY|KEY")) {
    column.nullable = false;
    keys.primary = true;
  } else if (in.accept("UNIQUE KEY|UNIQUE")) {
    keys.unique = true;
  } else if (in.accept("CONSTRAINT")) {
    if (!in.at("CHECK|REFERENCES")) keys.constraint = in.name();
  } else if (in.accept("CHECK")) {
    skip_group(in);
    keys.constraint.clear();
  } else if (in.accept("REFERENCES")) {
    skip_reference(in);
    // Older servers read this and ignore it.
    keys.foreign = in.server().is_mysql_from(90000) || in.server().is_mariadb_from(100500);
  } else {
    return in.accept("ENFORCED|NOT ENFORCED");
  }
  return true;
}

bool parse_column_attribute(TokenCursor& in, ColumnSpec& column) {
  if (in.accept("DEFAULT")) {
    column.default_value = parse_default_value(in);
  } else if (in.accept("ON UPDATE")) {
    skip_term(in);
  } else if (in.accept("INVISIBLE")) {
    column.invisible = true;
  } else if (in.accept("VISIBLE")) {
    column.invisible = false;
  } else if (in.server().is_mariadb() && in.accept("COMPRESSED")) {
    if (in.accept("=")) in.take();
    column.traits.compressed = true;
  } else if (in.accept("WITH SYSTEM VERSIONING")) {
    column.with_system_versioning = true;
  } else if (in.accept("COMMENT|COLUMN_FORMAT|STORAGE|SRID|ENGINE_ATTRIBUTE|SECONDARY_ENGINE_ATTRIBUTE")) {
    in.accept("=");
    in.take();
  } else {
    return in.accept("NOT SECONDARY|WITHOUT SYSTEM VERSIONING") || skip_assignment(in);
  }
  return true;
}

void add_inline_keys(const ColumnSpec& column, const InlineKeys& keys, bool mariadb, TableChanges& changes) {
  const auto add = [&](Key::Kind kind) -> KeySpec& {
    changes.keys.push_back({.key = {.kind = kind, .parts = {{column.name}}}, .if_not_exists = column.conditional});
    return changes.keys.back();
  };
  if (keys.primary) add(Key::Kind::kPrimary);
  if (keys.unique && !(keys.primary && mariadb)) add(Key::Kind::kUnique);
  if (keys.foreign) {
    KeySpec& spec = add(Key::Kind::kPlain);
    spec.key.implicit = true;
    spec.key.name = spec.constraint = keys.constraint;
  }
}

void parse_key_part(TokenCursor& in, KeySpec& spec) {
  KeyPart part;
  if (in.at("(")) {
    in.skip();
  } else {
    part.column = in.name();
    if (in.accept("WITHOUT OVERLAPS")) {
      spec.key.without_overlaps = true;
      return;
    }
    if (in.accept("(")) {
      part.prefix = in.number();
      in.expect(")");
    }
  }
  part.descending = in.at("DESC") && in.server().is_mysql_from(80000);
  in.accept("ASC|DESC");
  spec.key.parts.push_back(std::move(part));
}

bool parse_key_algorithm(TokenCursor& in, KeySpec& spec) {
  if (!in.at("BTREE|HASH|RTREE", 1) || !in.accept("USING|TYPE")) return false;
  spec.using_hash = in.at("HASH");
  in.take();
  return true;
}

bool parse_key_kind(TokenCursor& in, Key& key) {
  if (in.accept("PRIMARY KEY")) {
    key.kind = Key::Kind::kPrimary;
  } else if (in.accept("FOREIGN KEY")) {
    key.implicit = true;
  } else if (in.at("UNIQUE|FULLTEXT|SPATIAL") || (in.server().is_mariadb_from(110700) && in.at("VECTOR"))) {
    key.kind = in.at("UNIQUE") ? Key::Kind::kUnique : in.at("FULLTEXT") ? Key::Kind::kFullText : Key::Kind::kSpatial;
    in.take();
    in.accept("KEY|INDEX");
  } else {
    return in.accept("KEY|INDEX");
  }
  return true;
}

// False if no key or constraint is next.
bool parse_constraint(TokenCursor& in, TableChanges& changes) {
  std::string constraint;
  KeySpec spec;
  const bool is_constraint = in.accept("CONSTRAINT");
  if (is_constraint) {
    spec.if_not_exists = in.accept("IF NOT EXISTS");
    if (!in.at("PRIMARY|UNIQUE|FOREIGN|CHECK")) constraint = in.column_name();
  }
  if (in.accept("CHECK")) {
    skip_group(in);
    in.accept("ENFORCED|NOT ENFORCED");
    if (!constraint.empty()) changes.checks.push_back(std::move(constraint));
    return true;
  }
  if (!parse_key_kind(in, spec.key)) {
    if (is_constraint) in.reject();
    return false;
  }
  spec.if_not_exists |= in.accept("IF NOT EXISTS");
  if (!in.at("(|USING")) spec.key.name = in.column_name();
  if (!constraint.empty() && (spec.key.name.empty() || spec.key.implicit)) spec.key.name = constraint;
  if (spec.key.implicit) spec.constraint = spec.key.name;
  parse_key_body(in, spec);
  changes.keys.push_back(std::move(spec));
  return true;
}

bool parse_period(TokenCursor& in, TableChanges& changes) {
  if (!in.server().is_mariadb() || !in.at("PERIOD FOR|PERIOD IF NOT EXISTS FOR")) return false;
  in.take();
  const bool if_not_exists = in.accept("IF NOT EXISTS");
  in.take();
  if (in.accept("SYSTEM_TIME")) {
    // Its columns are marked AS ROW START and AS ROW END.
    skip_group(in);
    return true;
  }
  Period period{.name = in.name()};
  in.expect("(");
  period.start = in.name();
  in.expect(",");
  period.end = in.name();
  in.expect(")");
  changes.period = std::move(period);
  changes.period_if_not_exists = if_not_exists;
  return true;
}

// What follows the brace of an ODBC escape: {d '2020-01-01'}, {fn NOW()}
std::optional<Literal> parse_escape(TokenCursor& in) {
  in.take();
  auto literal = in.literal();
  if (in.accept("}")) return literal;
  for (std::size_t depth = 1; depth > 0; in.take()) {
    if (in.at("{")) ++depth;
    if (in.at("}")) --depth;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Literal> parse_default_value(TokenCursor& in) {
  if (in.accept("{")) return parse_escape(in);
  if (in.accept("TRUE")) return Literal{Literal::Kind::kNumber, "1", "1"};
  if (in.accept("FALSE")) return Literal{Literal::Kind::kNumber, "0", "0"};
  bool negative = false;
  while (in.at("-|+")) negative ^= in.take().text == "-";
  if (in.peek(1).kind == Token::Kind::kString) in.accept("DATE|TIME|TIMESTAMP");
  auto literal = in.literal();
  if (!literal) {
    if (!in.accept("NULL")) skip_term(in);
  } else if (negative) {
    literal->bytes = literal->text.insert(0, 1, '-');
  }
  return literal;
}

void parse_column(TokenCursor& in, ColumnSpec column, TableChanges& changes) {
  column.name = in.column_name();
  InlineKeys keys;
  if (in.accept("SERIAL")) {
    column.traits.auto_increment = true;
    column.type = {.type = ColumnType::kBigInt, .is_unsigned = true};
    column.nullable = false;
    keys.unique = true;
  } else {
    column.type = parse_type(in);
  }
  while (parse_column_constraint(in, column, keys) || parse_type_modifier(in, column.type) ||
         parse_generation(in, column) || parse_column_attribute(in, column)) {
  }

  column.first = in.accept("FIRST");
  if (!column.first && in.accept("AFTER")) column.after = in.name();
  add_inline_keys(column, keys, in.server().is_mariadb(), changes);
  changes.columns.push_back(std::move(column));
}

void parse_key_body(TokenCursor& in, KeySpec& key) {
  parse_key_algorithm(in, key);
  in.expect("(");
  do {
    parse_key_part(in, key);
  } while (in.accept(","));
  in.expect(")");
  if (key.key.parts.empty()) in.reject();
  // No option of a key or reference shapes a row.
  while (!in.at_item_end() && !in.at("PARTITION BY|REMOVE PARTITIONING")) {
    if (!parse_key_algorithm(in, key)) in.skip();
  }
}

void parse_table_element(TokenCursor& in, TableChanges& changes, bool if_not_exists) {
  if (!parse_constraint(in, changes) && !parse_period(in, changes)) {
    parse_column(in, {.conditional = if_not_exists}, changes);
  }
}

bool parse_table_option(TokenCursor& in, TableChanges& changes) {
  changes.default_collation |= in.at("COLLATE DEFAULT|COLLATE = DEFAULT", in.at("DEFAULT") ? 1 : 0);
  if (parse_default_charset(in, changes.charset)) return true;
  if (in.accept("ENGINE|TYPE")) {
    in.accept("=");
    changes.engine = to_lower(in.name_or_string());
  } else if (in.accept("WITH SYSTEM VERSIONING")) {
    changes.system_versioned = true;
  } else if (in.accept("SEQUENCE")) {
    in.accept("=");
    changes.sequence = !in.accept("DEFAULT") && in.number() != 0;
  } else if (in.accept("ROW_FORMAT|PACK_KEYS|STATS_AUTO_RECALC|STATS_PERSISTENT|STATS_SAMPLE_PAGES|INSERT_METHOD|UNION|"
                       "TABLESPACE|STORAGE|DATA DIRECTORY|INDEX DIRECTORY|SECONDARY_ENGINE|AUTOEXTEND_SIZE|"
                       "TRANSACTIONAL|PAGE_CHECKSUM|ALGORITHM|LOCK")) {
    in.accept("=");
    in.skip();
  } else if (in.peek().kind == Token::Kind::kWord && !in.at("SELECT") &&
             (in.peek(1).kind == Token::Kind::kString || in.peek(1).kind == Token::Kind::kNumber)) {
    in.take();
    in.take();
  } else {
    return in.accept("START TRANSACTION") || skip_assignment(in);
  }
  return true;
}

void skip_lock_wait(TokenCursor& in) {
  if (in.accept("WAIT")) {
    in.take();
  } else {
    in.accept("NOWAIT");
  }
}

}  // namespace rowtap

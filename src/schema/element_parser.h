#pragma once

#include <optional>

#include "schema/schema_edit.h"
#include "schema/token_cursor.h"

// The parts that CREATE TABLE and ALTER TABLE share.
namespace rowtap {

// One column, key, constraint or period.
void parse_table_element(TokenCursor& in, TableChanges& changes, bool if_not_exists = false);

// A column's name, type, attributes and place. `column` brings what its clause said before the name.
void parse_column(TokenCursor& in, ColumnSpec column, TableChanges& changes);

// What follows DEFAULT; nothing for NULL and for expressions.
std::optional<Literal> parse_default_value(TokenCursor& in);

// A key's optional USING, its parts and its options.
void parse_key_body(TokenCursor& in, KeySpec& key);

// False if no table option is next.
bool parse_table_option(TokenCursor& in, TableChanges& changes);

// MariaDB's WAIT n and NOWAIT.
void skip_lock_wait(TokenCursor& in);

}  // namespace rowtap

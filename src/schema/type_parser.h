#pragma once

#include <optional>
#include <string>

#include "schema/schema_edit.h"
#include "schema/token_cursor.h"

namespace rowtap {

// A data type's name, with what follows it in parentheses.
TypeSpec parse_type(TokenCursor& in);

// UNSIGNED, CHARACTER SET, COLLATE and their kin. False if none is next.
bool parse_type_modifier(TokenCursor& in, TypeSpec& type);

// The name after CHARACTER SET, in its standard spelling; empty for DEFAULT.
std::string parse_charset_name(TokenCursor& in);

// The character set of the name after COLLATE, unless that name fits several.
std::optional<std::string> parse_collation_name(TokenCursor& in);

// [DEFAULT] CHARACTER SET or COLLATE of a table or database. False if neither is next.
bool parse_default_charset(TokenCursor& in, std::optional<std::string>& charset);

}  // namespace rowtap

#pragma once

#include "schema/schema_edit.h"
#include "schema/token_cursor.h"

namespace rowtap {

// Reads what follows the name in CREATE TABLE. False if a query fills the table and so has a say in its columns.
bool parse_create_table_body(TokenCursor& in, CreateTable& create);

// Reads what follows the name in ALTER TABLE.
void parse_alter_table_body(TokenCursor& in, AlterTable& alter);

}  // namespace rowtap

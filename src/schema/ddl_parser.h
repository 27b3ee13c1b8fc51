#pragma once

#include "schema/secrets.h"
#include "schema/statement.h"
#include "schema/token_cursor.h"

namespace rowtap {

// Reads a statement that starts with CREATE, ALTER, DROP, RENAME or TRUNCATE, and fills in all but its text.
// `rendered` tells that the text is the server's own rendering of a table. Throws ErrorKind::kSchema only if not even
// the statement's object can be told. Returns where the text may hold passwords.
SecretPlaces parse_ddl(TokenCursor& in, bool rendered, Statement& statement);

}  // namespace rowtap

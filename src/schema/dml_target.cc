#include "schema/dml_target.h"

#include "rowtap/error.h"
#include "schema/token_cursor.h"

namespace rowtap {
namespace {

void skip_modifiers(TokenCursor& in) {
  while (in.accept("LOW_PRIORITY|HIGH_PRIORITY|DELAYED|QUICK|IGNORE")) {
  }
}

std::optional<ObjectName> parse_target(TokenCursor& in) {
  while (in.accept("SET STATEMENT")) {
    while (!in.accept("FOR")) in.skip();
  }
  if (in.accept("INSERT|REPLACE")) {
    skip_modifiers(in);
    in.accept("INTO");
    return in.table_name();
  }
  if (in.accept("LOAD DATA|LOAD XML")) {
    while (!in.accept("INTO TABLE")) in.skip();
    return in.table_name();
  }
  if (!in.accept("UPDATE|DELETE")) return std::nullopt;
  skip_modifiers(in);
  in.accept("FROM");
  ObjectName table = in.table_name();
  if (in.accept("AS") || (in.at_name() && in.at("SET|WHERE", 1))) in.take();
  // Anything else may be the start of a join.
  if (in.at_end() || in.at("SET|WHERE|ORDER BY|LIMIT")) return table;
  return std::nullopt;
}

}  // namespace

std::optional<ObjectName> dml_target(std::string_view sql, const StatementContext& context) {
  try {
    TokenCursor in(sql, context);
    return parse_target(in);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace rowtap

#include "capture/logged_statement.h"

#include "charset/charset.h"

namespace rowtap {

StatementContext context_of(const Event& event, const QueryEvent& query, const LogCursor& cursor,
                            std::optional<bool> lower_case_table_names) {
  const ServerVersion server = cursor.format().server;
  const QuerySettings settings = parse_query_settings(query.status_variables, server);
  return {.server = server,
          .default_database = as_valid_utf8(query.database),
          .sql_mode = settings.sql_mode,
          .client_charset = logged_charset(settings.client_collation, server),
          .connection_charset = logged_charset(settings.connection_collation, server),
          .server_charset = logged_charset(settings.server_collation, server),
          .explicit_defaults_for_timestamp = settings.explicit_defaults_for_timestamp,
          .lower_case_table_names = lower_case_table_names,
          .thread_id = query.thread_id,
          .thread_specific = event.has(Event::kThreadSpecific),
          .in_transaction = cursor.in_transaction() || cursor.role() == EventRole::kPayload,
          .originated_here = event.server_id == cursor.format().server_id,
          .took_effect = settings.has_ddl_xid};
}

const Charset* logged_charset(std::uint32_t collation, ServerVersion server) {
  return collation == 0 ? nullptr : Charset::of_collation(collation, server.flavor);
}

std::string as_valid_utf8(std::string_view text) { return Charset::named("utf8mb4", Flavor::kMySql)->to_utf8(text); }

}  // namespace rowtap

#pragma once

#include <optional>

#include "binlog/log_cursor.h"
#include "binlog/query_event.h"
#include "schema/statement.h"

namespace rowtap {

// The settings under which a query event's statement ran. The event is the cursor's, or one packed inside that.
StatementContext context_of(const Event& event, const QueryEvent& query, const LogCursor& cursor,
                            std::optional<bool> lower_case_table_names);

// The character set of a collation number in the log; null for zero or an unknown one.
const Charset* logged_charset(std::uint32_t collation, ServerVersion server);

// Text that the server holds in UTF-8, made valid even if the log is damaged.
std::string as_valid_utf8(std::string_view text);

}  // namespace rowtap

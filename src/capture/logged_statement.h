#pragma once

#include <optional>

#include "binlog/query_event.h"
#include "schema/statement.h"

namespace rowtap {

// Parses a query event's statement under the settings that are logged with it.
Statement parse_logged_statement(const Event& event, const QueryEvent& query, ServerVersion server,
                                 std::optional<bool> lower_case_table_names);

// The character set of a collation number in the log; null for zero or an unknown one.
const Charset* logged_charset(std::uint32_t collation, ServerVersion server);

// Text that the server holds in UTF-8, made valid even if the log is damaged.
std::string as_valid_utf8(std::string_view text);

}  // namespace rowtap

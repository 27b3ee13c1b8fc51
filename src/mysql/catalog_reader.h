#pragma once

#include <functional>
#include <string>
#include <vector>

#include "mysql/connection.h"
#include "schema/catalog.h"

namespace rowtap {

// The server's catalog as it is now, for the databases that `wanted` accepts; others stay unknown. DDL that runs
// meanwhile may or may not show, so the caller must look for it in the log.
Catalog read_catalog(Connection& connection, const std::function<bool(const std::string&)>& wanted);

// The same for one table, at a cost that doesn't grow with the server's catalog.
TableEntry read_table(Connection& connection, const ObjectName& name, bool lower_case_table_names);

// MySQL 8 logs DDL before information_schema shows it. These are the tables and databases that DDL holds right now;
// none on other servers, and none if performance_schema is off or closed to the account.
std::vector<ObjectName> tables_under_ddl(Connection& connection);

}  // namespace rowtap

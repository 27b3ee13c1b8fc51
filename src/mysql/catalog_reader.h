#pragma once

#include <functional>
#include <string>

#include "mysql/connection.h"
#include "schema/catalog.h"

namespace rowtap {

// The server's catalog as it is now, for the databases that `wanted` accepts; others stay unknown. DDL that runs
// meanwhile may or may not show, so the caller must look for it in the log.
Catalog read_catalog(Connection& connection, const std::function<bool(const std::string&)>& wanted);

}  // namespace rowtap

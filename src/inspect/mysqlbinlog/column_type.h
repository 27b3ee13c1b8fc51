#pragma once

#include <string>

#include "binlog/table_map.h"

namespace rowtap::mysqlbinlog {

// The type as -vv names it.
std::string type_name(const MappedColumn& column);

// The column's bytes of metadata in the table map, as the one number that -vv shows.
unsigned metadata_number(const MappedColumn& column) noexcept;

}  // namespace rowtap::mysqlbinlog

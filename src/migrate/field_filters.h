#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rowtap {

class Connection;

// The columns of one table that Canal delivers, or those that it doesn't.
struct FieldFilter {
  std::string database;
  std::string table;
  bool keeps = false;
  std::vector<std::string> columns;
  // The server has no such table.
  bool lacks_table = false;
};

// Reads filter.field and filter.black.field: `db.t:a/b,db.u:c`.
std::vector<FieldFilter> parse_field_filters(std::string_view white, std::string_view black,
                                             std::vector<std::string>& notes);

// Canal ignores the case of names and may hide a key; a pipe does neither. This brings the filters in line with the
// server's tables, and notes what clients will see differently.
void fit_field_filters(std::vector<FieldFilter>& filters, Connection& connection, std::vector<std::string>& notes);

}  // namespace rowtap

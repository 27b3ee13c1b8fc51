#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "schema/column_builder.h"

namespace rowtap {

// A row of information_schema.COLUMNS.
struct ListedColumn {
  std::string_view name;
  std::string_view type;
  std::string_view charset;
  bool nullable = true;
  std::optional<std::string_view> default_value;
  std::string_view extra;
  std::string_view generation;
};

class ListedColumnReader {
 public:
  explicit ListedColumnReader(const ServerVersion& server) : context_{.server = server} {}

  // Throws ErrorKind::kSchema for a type that is not understood.
  TrackedColumn read(const ListedColumn& listed);

 private:
  const TrackedColumn& of_type(std::string_view type, std::string_view charset_name);
  std::optional<std::string> default_of(const ListedColumn& listed, const Column& column) const;

  StatementContext context_;
  // A large catalog repeats a few types.
  std::unordered_map<std::string, TrackedColumn> types_;
};

}  // namespace rowtap

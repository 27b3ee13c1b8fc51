#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "format/sql/literal.h"
#include "format/table_cache.h"
#include "rowtap/change.h"

namespace rowtap::sql {

// What makes a statement depend on those before it.
struct Guard {
  // It changes nothing unless this holds, and unless the row is exactly the one that it expects.
  std::string_view condition;
  // A statement that runs directly behind it.
  std::string_view sequel;
};

// Writes the INSERT, UPDATE or DELETE that turns one image of a row into another.
class RowStatements {
 public:
  // `from` and `to` are the change's images, in either order. False, with nothing written, if they are alike.
  // Throws ErrorKind::kSchema or kUnsupported, and leaves `out` as it was.
  bool append(Buffer& out, const Change& change, ServerVersion server, Row from, Row to, const Guard& guard = {});

  // Text that is equal for two images of one row, and else differs.
  void append_identity(Buffer& out, const Table& table, ServerVersion server, Row row);

 private:
  struct TableText {
    TableText(const Table& table, ServerVersion server);

    std::string name;
    bool has_plain_names;
    // `columns` points into these, as a cache may outlive the table.
    std::vector<Column> definitions;
    std::vector<ColumnLiterals> columns;
    std::vector<std::size_t> key;
  };

  void write_insert(const TableText& table, Row to, const Guard& guard);
  bool write_assignments(const TableText& table, Row from, Row to);
  void write_where(const TableText& table, Row from, const Guard& guard);
  bool is_same(const ColumnLiterals& column, const Value& from, const Value& to);
  void write_value(const ColumnLiterals& column, const Value& value);

  TableCache<TableText> tables_;
  Buffer statement_;
  Buffer scratch_;
  bool stores_invalid_enum_ = false;
};

}  // namespace rowtap::sql

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "rowtap/table.h"
#include "schema/table_definition.h"
#include "snapshot/reading_link.h"

namespace rowtap {

class Charset;

// How one definition of a table is read. Immutable.
struct TablePlan {
  // One of the SELECT's: the columns in order, and then the text of those whose labels the catalog may have garbled.
  struct Field {
    std::string sql;
    std::size_t column = 0;
    // Zero if a cell carries its length.
    std::uint8_t size = 0;
    const Charset* charset = nullptr;
  };
  struct KeyColumn {
    std::size_t column = 0;
    bool descending = false;
  };

  Table table;
  ServerVersion server;
  // `db`.`table`
  std::string quoted;
  std::vector<Field> fields;
  // Changes when a column comes, goes, or gets another name, type or character set.
  std::string columns_signature;

  // The unique key by which it is cut into chunks; empty if it has none that will do.
  std::vector<KeyColumn> key;
  std::string index;
  // Else the index holds prefixes, and can find a range but not give its order.
  bool index_gives_order = true;
  // Changes with the order of the keys.
  std::string key_signature;

  // The columns that tell rows apart: table.primary_key, else `key`, else all that are stored.
  std::vector<std::size_t> identity;

  // `SELECT … FROM …`, with NULL for what is not part of the key if `key_only`.
  [[nodiscard]] std::string select(bool key_only = false) const;
};

// The caller holds the table's metadata lock. Null for a view or a sequence. Throws ErrorKind::kSchema or kAccess.
std::shared_ptr<const TablePlan> plan_table(ReadingLink& link, const ObjectName& name);

std::string quoted_table(const ObjectName& name);
// For a message.
std::string table_text(const ObjectName& name);

}  // namespace rowtap

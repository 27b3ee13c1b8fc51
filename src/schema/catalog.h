#pragma once

#include <memory>
#include <string>

#include "schema/statement.h"
#include "schema/table_definition.h"

namespace rowtap {

// The databases and tables of a server at one point of its log. A name is defined, known to be absent, or unknown;
// in a new catalog all are unknown. A copy takes constant time and is independent of the original.
class Catalog {
 public:
  // Null unless the table is defined. The pointer changes whenever the definition does.
  [[nodiscard]] std::shared_ptr<const TableDefinition> find(const ObjectName& table) const;
  // Whether the table or database is defined or known to be absent.
  [[nodiscard]] bool knows(const ObjectName& name) const;
  // Why find() gives null, as the end of a sentence; empty if the table was simply never defined.
  [[nodiscard]] std::string why_unknown(const ObjectName& table) const;

  // Never throws: a statement that does not fit the catalog makes its tables unknown.
  void apply(const Statement& statement);

  // Takes over what `other` knows of one table, or of one database's defaults.
  void adopt(const Catalog& other, const ObjectName& name);
  // Makes unknown all that `statement` touches.
  void forget(const Statement& statement, const std::string& reason);
};

}  // namespace rowtap

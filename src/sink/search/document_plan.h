#pragma once

#include <memory>
#include <string>
#include <vector>

#include "rowtap/change.h"
#include "sink/search/field.h"
#include "sink/search/rule.h"

namespace rowtap::search {

struct DocumentName {
  bool operator==(const DocumentName&) const = default;
  // `index/id`; an index's name has no slash.
  [[nodiscard]] std::string path() const { return index + '/' + id; }

  std::string index;
  std::string id;
};

// How one rule makes documents of one table's rows. Immutable.
class DocumentPlan {
 public:
  // Throws ErrorKind::kUsage, or a Refusal for a table that can have no documents. The rule must outlive it.
  DocumentPlan(const Rule& rule, const Table& table);

  // Each throws a Refusal for a row that can't have one.
  [[nodiscard]] DocumentName name_of(Row row) const;
  [[nodiscard]] std::string source_of(Row row) const;
  // Such a row has had no document.
  [[nodiscard]] bool has_null_in_name(Row row) const noexcept { return index_.meets_null(row) || id_.meets_null(row); }

  [[nodiscard]] const Rule& rule() const noexcept { return *rule_; }
  [[nodiscard]] const std::string& database() const noexcept { return database_; }
  [[nodiscard]] const std::string& table() const noexcept { return table_; }
  [[nodiscard]] const std::vector<Field>& fields() const noexcept { return fields_; }
  // All that shapes an id behind its prefix.
  [[nodiscard]] const std::string& id_columns() const noexcept { return id_columns_; }

 private:
  [[nodiscard]] std::string render(const BoundTemplate& bound, Row row, std::string_view setting) const;
  void require_logged(Row row, std::size_t column) const;

  const Rule* rule_;
  std::string database_;
  std::string table_;
  BoundTemplate index_;
  BoundTemplate id_;
  std::string id_columns_;
  std::vector<Field> fields_;
};

using DocumentPlans = std::vector<std::shared_ptr<const DocumentPlan>>;
// One for each of the table's rules. Throws as the constructor does.
DocumentPlans plan_documents(const Rules& rules, const Table& table, bool ignores_case);

// What a table's name alone tells. The index is empty if it depends on the row.
std::string fixed_index(const Rule& rule, std::string_view database, std::string_view table);
std::string id_prefix(const Rule& rule, std::string_view database, std::string_view table);

}  // namespace rowtap::search

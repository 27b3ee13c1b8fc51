#pragma once

#include <cstdint>
#include <vector>

#include "base/warnings.h"
#include "mysql/read_grants.h"
#include "rowtap/filter.h"
#include "schema/table_definition.h"
#include "snapshot/reading_link.h"
#include "snapshot/request.h"

namespace rowtap {

// Throws ErrorKind::kUsage.
TableFilter filter_of(const TablePatterns& patterns, bool ignores_case);

// The tables that a request means.
class TableScope {
 public:
  // Throws ErrorKind::kUsage.
  TableScope(const TableFilter& filter, const SnapshotRequest& request, bool ignores_case);

  [[nodiscard]] bool wants(const ObjectName& name) const;
  [[nodiscard]] bool wants_database(std::string_view database) const;
  // The wanted tables and databases that its patterns spell out.
  [[nodiscard]] std::vector<ObjectName> spelled_out() const;
  // Whether all that it can want lies where the account may read.
  [[nodiscard]] bool is_within(const ReadGrants& grants) const;

 private:
  TableFilter filter_;
  TableFilter tables_;
  bool is_narrowed_;
  std::optional<TableFilter> except_;
};

struct TableToCopy {
  ObjectName name;
  std::uint64_t estimated_rows = 0;
};

// The scope's tables in the order of their names, without views and sequences. The server hides what an account may
// not read, so this throws ErrorKind::kAccess where that shows, and warns where it can't be told. A name that is
// spelled out but missing, or an empty list, is ErrorKind::kUsage unless `may_match_nothing`.
std::vector<TableToCopy> list_tables(ReadingLink& link, const TableScope& scope, bool may_match_nothing,
                                     Warnings& warnings);

// MariaDB and MySQL 5.7 list no table in the moment when an ALTER swaps its files, so a snapshot ends with a second
// look for tables that it has missed. This one doesn't complain of what is not there.
std::vector<TableToCopy> list_tables_again(ReadingLink& link, const TableScope& scope);

// As the server compares names.
std::string folded_name(std::string_view name, bool ignores_case);

}  // namespace rowtap

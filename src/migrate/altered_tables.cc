#include "migrate/altered_tables.h"

#include <algorithm>
#include <set>

#include "binlog/table_map.h"
#include "charset/name_case.h"
#include "rowtap/filter.h"
#include "source/later_ddl.h"

namespace rowtap {
namespace {

class AlteredTables {
 public:
  explicit AlteredTables(bool lower_case_table_names) noexcept : lower_case_table_names_(lower_case_table_names) {}

  void follow(const LogCursor& at) {
    has_packed_rows_ = has_packed_rows_ || at.role() == EventRole::kPayload;
    if (at.role() == EventRole::kTableMap) {
      const TableMap map = parse_table_map(split_table_map(at.event(), at.format()).description, at.format().server);
      if (map.named || is_system_database(map.database)) return;
      written_.insert(folded({std::string(map.database), std::string(map.table)}));
    } else if (const std::optional<Statement> ddl = ddl_at(at, lower_case_table_names_)) {
      follow_ddl(*ddl);
    }
  }

  [[nodiscard]] std::vector<ObjectName> names() const { return {altered_.begin(), altered_.end()}; }

 private:
  [[nodiscard]] ObjectName folded(const ObjectName& name) const {
    return lower_case_table_names_ ? ObjectName{lower_name(name.database), lower_name(name.table)} : name;
  }

  void follow_ddl(const Statement& ddl) {
    const bool stands_alone = std::ranges::all_of(
        ddl.reads, [&](const ObjectName& read) { return read.table.empty() || defined_.contains(folded(read)); });
    const bool makes_table = stands_alone && std::ranges::none_of(ddl.subjects, &Subject::dropped);
    for (const ObjectName& touched : ddl.touches) {
      if (touched.table.empty()) continue;
      const ObjectName name = folded(touched);
      const bool had_rows = written_.contains(name) || (has_packed_rows_ && !makes_table);
      if (had_rows && !defined_.contains(name)) altered_.insert(name);
      if (stands_alone) defined_.insert(name);
    }
    for (const std::string& database : ddl.emptied_databases) {
      for (const ObjectName& name : written_) {
        if (name.database == folded({database}).database && !defined_.contains(name)) altered_.insert(name);
      }
    }
  }

  bool lower_case_table_names_;
  // A compressed transaction may have rows of any table.
  bool has_packed_rows_ = false;
  std::set<ObjectName> written_;
  // By the log alone.
  std::set<ObjectName> defined_;
  std::set<ObjectName> altered_;
};

}  // namespace

std::vector<ObjectName> tables_altered_since(const LogSearch& log, const Place& start) {
  AlteredTables tables(log.lower_case_table_names());
  log.scan_from(start, [&](const LogCursor& at) { tables.follow(at); });
  return tables.names();
}

}  // namespace rowtap

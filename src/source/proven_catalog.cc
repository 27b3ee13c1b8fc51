#include "source/proven_catalog.h"

#include <algorithm>

#include "mysql/catalog_reader.h"
#include "source/server_follower.h"

namespace rowtap {

ProvenCatalog::ProvenCatalog(Session& session, const ServerLink& server, const DatabaseFilter& wanted)
    : later_ddl_(session.settings().lower_case_table_names) {
  constexpr int kMostReads = 4;
  for (int reads = 1;; ++reads) {
    if (session.settings().gtids) gtids_ = session.history().executed;
    head_ = session.head();
    // MySQL 8 logs DDL before its catalog shows it.
    Statement overlapping{.touches = tables_under_ddl(session.connection())};
    std::erase_if(overlapping.touches, [](const ObjectName& name) { return name.table.starts_with("#sql"); });
    const bool is_committing = gtids_ && session.connection().version().is_mysql_from(80000) && session.is_committing();
    catalog_ = read_catalog(session.connection(), wanted);
    scan_log(server, is_committing ? DumpStart(*gtids_) : head_, session.head(), [&](const LogCursor& cursor) {
      const std::optional<Statement> ddl = ddl_at(cursor, session.settings().lower_case_table_names);
      if (!ddl) return;
      std::ranges::copy(ddl->touches, std::back_inserter(overlapping.touches));
      std::ranges::copy(ddl->emptied_databases, std::back_inserter(overlapping.emptied_databases));
    });
    const bool is_clean = std::ranges::none_of(overlapping.touches, wanted, &ObjectName::database) &&
                          std::ranges::none_of(overlapping.emptied_databases, wanted);
    if (is_clean) return;
    if (reads == kMostReads) {
      forget(overlapping);
      return;
    }
    server.stop->sleep(std::chrono::milliseconds(20));
  }
}

void ProvenCatalog::forget(const Statement& statement) { catalog_.forget(statement, "DDL has changed it"); }

void ProvenCatalog::leave_behind() {
  head_ = {.offset = 0};
  later_ddl_.clear();
}

std::string ProvenCatalog::supply(const ObjectName& name, const Position& order, Catalog& catalog) const {
  if (std::string reason = later_ddl_.obstacle(name, order); !reason.empty()) return reason;
  if (catalog_.knows(name)) catalog.adopt(catalog_, name);
  if (name.table.empty() || catalog_.find(name)) return {};
  const std::string reason = catalog_.why_unknown(name);
  return reason.empty() ? "the server does not show it; grant SELECT on it if it still exists"
                        : "on the server " + reason;
}

}  // namespace rowtap

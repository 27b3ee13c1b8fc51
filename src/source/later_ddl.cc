#include "source/later_ddl.h"

#include <utility>

#include "capture/logged_statement.h"
#include "charset/name_case.h"

namespace rowtap {

// Compressed transactions are not opened. The only DDL in them is CREATE … SELECT, whose name was free before.
std::optional<Statement> ddl_at(const LogCursor& cursor, std::optional<bool> lower_case_table_names) {
  if (cursor.role() != EventRole::kQuery || cursor.transaction().uncommitted_alter) return std::nullopt;
  Buffer scratch;
  const QueryEvent query = parse_query(cursor.event(), cursor.format(), scratch);
  if (query.sql == "BEGIN" || query.sql == "COMMIT") return std::nullopt;
  return parse_statement(query.sql, context_of(cursor.event(), query, cursor, lower_case_table_names));
}

void LaterDdl::note(const LogCursor& cursor, const Position& order) {
  const std::optional<Statement> ddl = ddl_at(cursor, lower_case_table_names_);
  if (!ddl) return;
  const Touch touch{order, "the server's present definition does not count, as DDL at " +
                               cursor.transaction().start.to_string() + " has changed it since"};
  for (const ObjectName& name : ddl->touches) record(touched_, name, touch);
  for (const std::string& database : ddl->emptied_databases) record(emptied_, {database, {}}, touch);
}

void LaterDdl::note_unknown_stretch(const Position& order, std::string reason) {
  record(emptied_, {}, {order, std::move(reason)});
}

std::string LaterDdl::obstacle(const ObjectName& name, const Position& order) const {
  const auto reason_in = [&](const Touches& touches, const ObjectName& key) {
    const auto touch = touches.find(folded(key));
    return touch != touches.end() && touch->second.order >= order ? touch->second.reason : std::string();
  };
  std::string reason = reason_in(touched_, name);
  if (reason.empty()) reason = reason_in(emptied_, {name.database, {}});
  if (reason.empty()) reason = reason_in(emptied_, {});
  return reason;
}

void LaterDdl::clear() noexcept {
  touched_.clear();
  emptied_.clear();
}

ObjectName LaterDdl::folded(const ObjectName& name) const {
  return lower_case_table_names_ ? ObjectName{lower_name(name.database), lower_name(name.table)} : name;
}

void LaterDdl::record(Touches& touches, const ObjectName& name, const Touch& touch) const {
  Touch& last = touches.try_emplace(folded(name), touch).first->second;
  if (last.order < touch.order) last = touch;
}

}  // namespace rowtap

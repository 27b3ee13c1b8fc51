#include "source/schema_dump.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "base/time_text.h"
#include "schema/dump_reader.h"
#include "source/later_ddl.h"

namespace rowtap {
namespace {

constexpr std::int64_t kMicrosPerSecond = 1'000'000;

}  // namespace

SchemaDump::SchemaDump(std::string path, SchemaTracker& schemas, Warnings& warnings)
    : path_(std::move(path)), schemas_(&schemas), warnings_(&warnings) {}

void SchemaDump::follow(const LogCursor& cursor, bool is_wanted) {
  // Only now is the dialect known.
  if (!catalog_ && cursor.event().type == EventType::kFormatDescription) load(cursor.format().server);
  if (!catalog_) return;
  if (is_wanted && cursor.starts_transaction()) take_effect(cursor.format().server);
  const std::optional<Statement> ddl = ddl_at(cursor, schemas_->options().lower_case_table_names);
  if (ddl && is_in_effect_) follow_wanted_ddl(*ddl, cursor.transaction());
  if (ddl && !is_in_effect_) follow_ddl_before_start(*ddl, cursor.transaction());
}

void SchemaDump::take_effect(ServerVersion server) {
  if (!catalog_) load(server);
  if (!std::exchange(is_in_effect_, true)) schemas_->underlay_catalog(*catalog_);
}

void SchemaDump::load(ServerVersion server) {
  const auto warn = [this](const std::string& message) { warnings_->warn(message); };
  const DumpOrigin origin =
      read_dump(path_, {server, schemas_->options().lower_case_table_names, warn}, catalog_.emplace());
  gtids_ = GtidSet::parse(origin.gtids);
  try {
    completed_micros_ = parse_time(origin.completed, 0);
  } catch (const Error&) {
    completed_micros_.reset();
  }
}

std::optional<bool> SchemaDump::includes(const TransactionHead& head) const {
  if (!gtids_ || !head.gtid || gtids_->flavor() != head.gtid->flavor) return std::nullopt;
  // A dump from an unrelated server has none of this one's GTIDs, whenever it was made.
  Gtid first = *head.gtid;
  first.number = 1;
  return gtids_->contains(first) ? std::optional(gtids_->contains(*head.gtid)) : std::nullopt;
}

void SchemaDump::follow_ddl_before_start(const Statement& ddl, const TransactionHead& head) {
  const std::optional<bool> included = includes(head);
  if (included == false) catalog_->apply(ddl);
  if (included || (completed_micros_ && head.commit_micros < *completed_micros_)) return;
  for (const ObjectName& table : ddl.touches) {
    if (catalog_->find(table) && !schemas_->catalog().find(table) && std::ranges::count(ddl.reads, table) > 0) {
      warn_of_date(table, head, "older");
    }
  }
}

void SchemaDump::follow_wanted_ddl(const Statement& ddl, const TransactionHead& head) {
  const std::optional<bool> included = includes(head);
  if (!included.value_or(completed_micros_ && head.commit_micros + kMicrosPerSecond <= *completed_micros_)) return;
  for (const ObjectName& table : ddl.touches) {
    const auto definition = catalog_->find(table);
    if (!definition || definition != schemas_->catalog().find(table)) continue;
    const bool was_used = schemas_->has_planned(table);
    if (!included) {
      if (was_used || std::ranges::count(ddl.reads, table) > 0) warn_of_date(table, head, "newer");
      continue;
    }
    schemas_->forget({.touches = {table}}, "the dump is newer than DDL on it");
    if (!was_used) continue;
    const std::string message = fmt::format(
        "{}: this DDL on {}.{} is older than {}, so the table's rows before it may have been printed under the wrong "
        "names; pass --schema with a dump from the time of the start",
        head.start.to_string(), table.database, table.table, path_);
    if (!schemas_->options().positional) throw Error(ErrorKind::kSchema, message);
    warnings_->warn(message);
  }
}

void SchemaDump::warn_of_date(const ObjectName& table, const TransactionHead& head, std::string_view relation) const {
  const std::string name = table.database + '.' + table.table;
  if (!schemas_->options().filter.wants_table(table.database, table.table) || !warnings_->is_new("dump of " + name))
    return;
  warnings_->warn(
      fmt::format("{}: {} may be {} than this DDL on {}, and the table's column names then wrong; --schema "
                  "takes a dump from the time of the start",
                  head.start.to_string(), path_, relation, name));
}

}  // namespace rowtap

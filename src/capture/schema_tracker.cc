#include "capture/schema_tracker.h"

#include <algorithm>
#include <utility>

#include "base/cache_limit.h"
#include "base/column_types.h"
#include "base/fail.h"
#include "capture/planner.h"
#include "schema/schema_edit.h"

namespace rowtap {
namespace {

bool lacks_a_charset(const TableDefinition& definition) {
  return std::ranges::any_of(definition.columns,
                             [](const Column& column) { return is_text_type(column.type) && column.charset.empty(); });
}

}  // namespace

SchemaTracker::SchemaTracker(Options options, Warnings& warnings) : options_(std::move(options)), warnings_(&warnings) {
  if (options_.lower_case_table_names.value_or(false)) options_.filter = options_.filter.ignoring_case();
}

SchemaTracker::CachedPlan& SchemaTracker::plan_for(Bytes table_description, ServerVersion server) {
  if (server != planned_for_ || planned_columns_ > kMostCachedColumns) drop_plans();
  planned_for_ = server;
  const std::string_view key = as_text(table_description);
  if (last_plan_ != nullptr && last_plan_->first == key) return last_plan_->second;
  if (const auto found = plans_.find(key); found != plans_.end()) return (last_plan_ = &*found)->second;
  auto plan = compile(table_description, server);
  planned_columns_ += plan->cells.size() + 1;
  return plans_.emplace(key, CachedPlan{std::move(plan)}).first->second;
}

std::shared_ptr<const RowPlan> SchemaTracker::compile(Bytes table_description, ServerVersion server) {
  TableMap map = parse_mapped_name(table_description);
  const ObjectName name{std::string(map.database), std::string(map.table)};
  const PlanChoice choice{options_.filter.wants_table(name.database, name.table), options_.positional,
                          options_.fallback != nullptr};
  try {
    map = parse_table_map(table_description, server);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kUnsupported) throw;
    return make_plan(table_description, server, {}, {}, choice);
  }
  // Counting rows takes the definition only for MariaDB's old time formats, and is not worth a question to a server.
  TableShape shape = choice.wanted ? wanted_shape_of(map, name, server) : shape_of(map, name, server);
  if (shape.problem.empty()) return make_plan(table_description, server, std::move(shape), {}, choice);

  const bool keeps_names = choice.wanted && map.named && shape.table.schema_known;
  std::string doubt = fmt::format("the columns of {}.{} at this position are {}: {}", name.database, name.table,
                                  keeps_names ? "not certain" : "unknown", shape.problem);
  return make_plan(table_description, server, keeps_names ? std::move(shape) : positional_shape(map, server),
                   std::move(doubt), choice);
}

TableShape SchemaTracker::shape_of(const TableMap& map, const ObjectName& name, ServerVersion server) const {
  const auto definition = catalog_.find(name);
  TableShape shape = definition ? shape_from_definition(map, *definition, server) : TableShape{};
  if (definition && shape.problem.empty()) return shape;
  if (map.named) return shape_from_metadata(map, server);
  if (!definition) shape.problem = catalog_.why_unknown(name);
  if (shape.problem.empty()) shape.problem = "nothing that was read defines it";
  return shape;
}

TableShape SchemaTracker::wanted_shape_of(const TableMap& map, const ObjectName& name, ServerVersion server) {
  planned_tables_.insert(name);
  TableShape shape = shape_of(map, name, server);
  const auto definition = catalog_.find(name);
  // A definition that the log contradicts means DDL that is not in it, and then the log proves nothing about today's.
  // What lies before the start is the user's choice to leave behind.
  const bool is_contradicted = definition && !lacks_a_charset(*definition) && definition != before_start_.find(name);
  if (is_contradicted && !shape.problem.empty() && !map.named) {
    shape.problem +=
        " (DDL ran with sql_log_bin=0, in which case a new start here reads the server's catalog anew; or the "
        "dump is of another time)";
  }
  if (!shape.problem.empty() && options_.fallback != nullptr && !is_contradicted) {
    const std::string obstacle = options_.fallback->supply(name, catalog_, true);
    if (obstacle.empty()) shape = shape_of(map, name, server);
    if (!obstacle.empty()) shape.problem += ", and " + obstacle;
  }
  return shape;
}

void SchemaTracker::apply(const Statement& statement, bool failed, bool is_wanted) {
  if (!statement.edit) return;
  if (!before_transaction_) before_transaction_ = catalog_;
  if (options_.fallback != nullptr) {
    for (const ObjectName& name : statement.reads) {
      if (is_wanted && !catalog_.knows(name) && options_.filter.wants_database(name.database)) {
        options_.fallback->supply(name, catalog_, false);
      }
    }
    options_.fallback->notice(statement);
  }
  if (failed) {
    catalog_.forget(statement, "DDL on it was logged with an error");
  } else {
    presume_database_charset(statement, is_wanted);
    catalog_.apply(statement);
  }
  if (!is_wanted) before_start_ = catalog_;
  drop_plans();
}

// Every dump opens with CREATE DATABASE IF NOT EXISTS, which is logged alike whether it did anything or not. Before
// MySQL 8, table maps don't name character sets either, so without this no text in such a database could be read.
void SchemaTracker::presume_database_charset(const Statement& statement, bool is_wanted) {
  const auto* create = std::get_if<CreateDatabase>(&statement.edit->action);
  if (create == nullptr || !create->mode.if_not_exists || statement.edit->context.server.is_mysql_from(80000)) return;
  DatabaseEntry database = catalog_.database(create->name);
  if (!is_wanted || database.presence != Presence::kUnknown || create->charset.empty()) return;
  if (options_.filter.wants_database(create->name)) {
    warnings_->warn(
        fmt::format("the log does not tell whether CREATE DATABASE IF NOT EXISTS made {}; its default character set is "
                    "taken to be {}, "
                    "so pass --schema if it existed with another",
                    create->name, create->charset));
  }
  database.charset = create->charset;
  catalog_.put(std::move(database));
}

void SchemaTracker::undo_changes() {
  if (before_transaction_) replace_catalog(std::move(*before_transaction_));
}

void SchemaTracker::replace_catalog(Catalog catalog) {
  catalog_ = std::move(catalog);
  before_transaction_.reset();
  drop_plans();
}

void SchemaTracker::underlay_catalog(Catalog base) {
  catalog_.for_each_table([&](const TableEntry& table) {
    if (table.definition && !lacks_a_charset(*table.definition) && !base.find(table.name)) base.put(table);
  });
  replace_catalog(std::move(base));
}

void SchemaTracker::complete_catalog(Catalog base) {
  catalog_.for_each_database([&](const DatabaseEntry& database) {
    if (!base.knows({database.name, {}})) base.adopt(catalog_, {database.name, {}});
  });
  catalog_.for_each_table([&](const TableEntry& table) {
    const bool is_whole = table.definition && !lacks_a_charset(*table.definition);
    if (is_whole || (catalog_.knows(table.name) && !base.knows(table.name))) base.put(table);
  });
  catalog_.for_each_temporary([&](const Catalog::Temporary& temporary) { base.put(temporary); });
  replace_catalog(std::move(base));
}

void SchemaTracker::forget(const Statement& statement, const std::string& reason) {
  catalog_.forget(statement, reason);
  drop_plans();
}

void SchemaTracker::drop_plans() noexcept {
  plans_.clear();
  last_plan_ = nullptr;
  planned_columns_ = 0;
}

}  // namespace rowtap

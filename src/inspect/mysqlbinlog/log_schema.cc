#include "inspect/mysqlbinlog/log_schema.h"

#include <algorithm>

#include "base/words.h"
#include "binlog/control_events.h"
#include "capture/logged_statement.h"
#include "capture/statement_records.h"
#include "capture/table_shape.h"
#include "inspect/mysqlbinlog/session_text.h"
#include "schema/dml_target.h"
#include "schema/dump_reader.h"
#include "source/proven_catalog.h"
#include "source/server_follower.h"

namespace rowtap::mysqlbinlog {
namespace {

StatementContext context_in(const Format& format, const Event& event, const QueryEvent& query) {
  LogCursor cursor;
  cursor.assume_format(format);
  return context_of(event, query, cursor, std::nullopt);
}

std::string printed_name(std::string_view name) { return quoted_name(printable(name)); }

}  // namespace

bool concerns(const TableFilter& tables, const Event& event, const QueryEvent& query, const Format& format) {
  const StatementContext context = context_in(format, event, query);
  const Statement statement = parse_statement(query.sql, context);
  if (statement.kind == StatementKind::kDml) {
    const std::optional<ObjectName> target = dml_target(statement.sql, context);
    return !target || tables.wants_table(target->database, target->table);
  }
  return std::ranges::any_of(statement.subjects, [&](const Subject& subject) {
    // Making a table's database is part of making the table; dropping it would take the others too.
    const bool drops_database = subject.name.table.empty() && subject.dropped;
    return !drops_database && is_delivered(subject, tables);
  });
}

LogSchema::LogSchema(const Options& options, Warnings& warnings) : options_(&options), warnings_(&warnings) {}

LogSchema::~LogSchema() = default;

void LogSchema::enter_file(const std::string& name) {
  const auto before = LogName::parse(position_.file);
  const auto now = LogName::parse(name);
  if (before && now && *now != LogName{before->stem, before->number + 1}) {
    warnings_->warn(fmt::format("{} does not follow {}; DDL may hide in between, so the names known so far are dropped",
                                name, position_.file));
    catalog_ = {};
    server_catalog_.reset();
  }
  position_ = {name};
}

void LogSchema::reach_start(ServerVersion server) {
  if (std::exchange(has_started_, true) || options_->schema_dump.empty()) return;
  Catalog dumped;
  read_dump(options_->schema_dump,
            {.server = server, .warn = [this](const std::string& text) { warnings_->warn(text); }}, dumped);
  // Where the log has defined a table, it knows better.
  catalog_.for_each_table([&dumped](const TableEntry& table) {
    if (table.definition) dumped.put(table);
  });
  catalog_ = std::move(dumped);
}

bool LogSchema::follow(const Event& event, const Format& format, std::uint64_t offset) {
  position_.offset = offset;
  const EventRole role = role_of(event.type);
  if (role == EventRole::kGtid) {
    const GtidEvent gtid = parse_gtid(event);
    in_transaction_ = gtid.begins_group;
    in_uncommitted_alter_ = gtid.uncommitted_alter;
  }
  if (role == EventRole::kXid) in_transaction_ = false;
  if (role != EventRole::kQuery || in_uncommitted_alter_) return event.type == EventType::kFormatDescription;

  const QueryEvent query = parse_query(event, format, scratch_);
  if (controls_transaction(query.sql)) {
    in_transaction_ = !closes_transaction(query.sql);
    return false;
  }
  StatementContext context = context_in(format, event, query);
  context.in_transaction = in_transaction_;
  const Statement statement = parse_statement(query.sql, context);
  if (!statement.edit) return false;
  if (server_catalog_ && position_ >= server_catalog_->head()) server_catalog_->forget(statement);
  if (query.error_code != 0) {
    catalog_.forget(statement, "DDL on it was logged with an error");
  } else {
    catalog_.apply(statement);
  }
  return true;
}

std::vector<std::string> LogSchema::names_of(const TableMap& map, ServerVersion server) {
  std::vector<std::string> names;
  if (map.named) {
    for (const MappedColumn& column : map.columns) names.push_back(printed_name(column.name));
    return names;
  }
  const ObjectName table{std::string(map.database), std::string(map.table)};
  std::string problem = !catalog_.find(table) && options_->server ? ask_server(table) : catalog_.why_unknown(table);
  if (const auto definition = catalog_.find(table)) {
    const TableShape shape = shape_from_definition(map, *definition, server);
    problem = shape.problem;
    for (const std::optional<std::size_t>& index : shape.columns) {
      if (!problem.empty()) break;
      names.push_back(index ? printed_name(shape.table.columns[*index].name) : fmt::format("@{}", names.size() + 1));
    }
  }
  if (names.empty() && warnings_->is_new("names of " + table.database + '.' + table.table)) {
    warnings_->warn(
        fmt::format("{}: the columns of {}.{} keep their numbers, since {}; pass --schema with a dump from that time",
                    position_.to_string(), table.database, table.table,
                    problem.empty() ? "nothing that was read defines it" : problem));
  }
  return names;
}

// Today's definition counts only if no DDL between here and the head touches the table.
std::string LogSchema::ask_server(const ObjectName& table) {
  if (!server_catalog_) {
    const ServerAddress& address = *options_->server;
    Session session(address, address.endpoints.front(), never_);
    const ServerLink link = link_to(session, address, never_);
    server_catalog_ = std::make_unique<ProvenCatalog>(session, link, [](const std::string&) { return true; });
    scan_log(link, Position{position_.file}, server_catalog_->head(), [this](const LogCursor& cursor) {
      server_catalog_->later_ddl().note(cursor, {cursor.position().file, cursor.event_offset()});
    });
  }
  return server_catalog_->supply(table, position_, catalog_);
}

}  // namespace rowtap::mysqlbinlog

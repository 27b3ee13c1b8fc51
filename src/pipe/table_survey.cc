#include "pipe/table_survey.h"

#include <fmt/format.h>

#include <algorithm>

#include "change/serial.h"
#include "mysql/catalog_reader.h"
#include "source/session.h"

namespace rowtap {
namespace {

std::vector<Table> tables_of(const Catalog& catalog) {
  std::vector<Table> tables;
  catalog.for_each_table([&](const TableEntry& entry) {
    const TableDefinition* definition = entry.definition.get();
    if (entry.presence != Presence::kPresent || definition == nullptr ||
        definition->kind != TableDefinition::Kind::kTable)
      return;
    tables.push_back(
        {entry.name.database, entry.name.table, definition->columns, definition->primary_key(), true, next_serial()});
  });
  return tables;
}

}  // namespace

TableSurvey TableSurvey::of_server(const SourceConfig& source, const std::vector<const PipeConfig*>& pipes,
                                   const StopSignal& stop) {
  TableSurvey survey;
  use_any_server(source.server, source.server.endpoints.size(), stop, [&](Session session) {
    survey.ignores_case = session.settings().lower_case_table_names;
    survey.row_image = session.connection().query("SELECT @@global.binlog_row_image").at(0).at(0).value_or("");
    survey.tables = tables_of(read_catalog(session.connection(), [&](const std::string& database) {
      return std::ranges::any_of(pipes, [&](const PipeConfig* pipe) {
        return survey.filter_of(pipe->include, pipe->exclude).wants_database(database);
      });
    }));
  });
  return survey;
}

std::optional<TableSurvey> TableSurvey::of_history(Source& source) {
  const std::optional<RelayPlace> end = source.relay().log.end();
  const std::optional<Catalog> catalog = end ? source.relay().history.catalog_of(end->schema_version) : std::nullopt;
  if (!catalog) return std::nullopt;
  return TableSurvey{tables_of(*catalog), catalog->settings().lower_case_table_names.value_or(false)};
}

TableFilter TableSurvey::filter_of(const std::vector<std::string>& include,
                                   const std::vector<std::string>& exclude) const {
  const TableFilter filter(include, exclude);
  return ignores_case ? filter.ignoring_case() : filter;
}

TableSurvey::Findings TableSurvey::check(const PipeConfig& pipe) const {
  const TableFilter filter = filter_of(pipe.include, pipe.exclude);
  Transform transform(pipe.transform, ignores_case);
  Findings findings;
  bool wants_any = false;
  for (const Table& table : tables) {
    if (!filter.wants_table(table.database, table.name)) continue;
    wants_any = true;
    try {
      const Table& shown = transform.reshape(table);
      pipe.sink->check(shown, ignores_case);
      if (row_image.empty() || row_image == "FULL") continue;
      if (const std::string reason = pipe.sink->needs_whole_rows(shown, ignores_case); !reason.empty()) {
        findings.warnings.push_back(fmt::format(
            "{}, but the server has binlog_row_image = {}; a change of {}.{} that lacks a column will be refused. Run "
            "SET GLOBAL binlog_row_image = 'FULL'",
            reason, row_image, table.database, table.name));
      }
    } catch (const Error& error) {
      findings.faults.emplace_back(error.what());
    }
  }
  if (!wants_any) {
    findings.warnings.emplace_back(
        "`include` and `exclude` leave no table that exists now and that the account may read");
  } else if (findings.faults.empty()) {
    for (std::string& warning : transform.unmatched_blocks()) findings.warnings.push_back(std::move(warning));
  }
  return findings;
}

}  // namespace rowtap

#include "pipe/table_survey.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/fail.h"
#include "change/serial.h"
#include "mysql/catalog_reader.h"
#include "mysql/failure.h"
#include "snapshot/table_list.h"
#include "snapshot/table_plan.h"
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

TableSurvey TableSurvey::of_server(const SourceConfig& source, const std::vector<TablePatterns>& filters,
                                   const StopSignal& stop) {
  TableSurvey survey;
  use_any_server(source.server, source.server.endpoints.size(), stop, [&](Session session) {
    survey.ignores_case = session.settings().lower_case_table_names;
    survey.row_image = session.connection().query("SELECT @@global.binlog_row_image").at(0).at(0).value_or("");
    survey.tables = tables_of(read_catalog(session.connection(), [&](const std::string& database) {
      return std::ranges::any_of(filters, [&](const TablePatterns& filter) {
        return survey.filter_of(filter.include, filter.exclude).wants_database(database);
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

bool TableSurvey::may_leak(const PipeConfig& pipe) { return !TableSurvey().check(pipe).leaks.empty(); }

TableFilter TableSurvey::filter_of(const std::vector<std::string>& include,
                                   const std::vector<std::string>& exclude) const {
  return rowtap::filter_of({include, exclude}, ignores_case);
}

TableSurvey::Findings TableSurvey::check(const PipeConfig& pipe) const {
  const TableFilter filter = filter_of(pipe.include, pipe.exclude);
  Transform transform(pipe.transform, ignores_case);
  Findings findings;
  bool wants_any = false;
  std::vector<Table> shown_names;
  for (const Table& table : tables) {
    if (!filter.wants_table(table.database, table.name)) continue;
    wants_any = true;
    try {
      const Table& shown = transform.reshape(table);
      shown_names.push_back({.database = shown.database, .name = shown.name});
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
  Transform::Unmatched unmatched = transform.unmatched_blocks();
  findings.leaks = std::move(unmatched.leaks);
  if (!wants_any) {
    findings.warnings.emplace_back(
        "`include` and `exclude` leave no table that exists now and that the account may read");
  } else if (findings.faults.empty()) {
    for (const auto& warnings : {unmatched.warnings, pipe.sink->unmatched_rules(shown_names, ignores_case)}) {
      findings.warnings.insert(findings.warnings.end(), warnings.begin(), warnings.end());
    }
  }
  return findings;
}

void check_snapshot_request(const SourceConfig& source, const PipeConfig& pipe, const std::vector<std::string>& tables,
                            const std::string& where) {
  const StopSignal never;
  TableSurvey survey = TableSurvey::of_server(source, {{pipe.include, pipe.exclude}}, never);
  const auto keep_wanted = [&](const TableFilter& filter) {
    std::erase_if(survey.tables, [&](const Table& table) { return !filter.wants_table(table.database, table.name); });
  };
  keep_wanted(survey.filter_of(pipe.include, pipe.exclude));
  for (const std::string& pattern : tables) {
    const TableFilter filter = survey.filter_of({pattern}, {});
    if (std::ranges::none_of(survey.tables,
                             [&](const Table& table) { return filter.wants_table(table.database, table.name); })) {
      fail(ErrorKind::kUsage, "--table {} names no table of the pipe {} that the account may read", pattern, pipe.name);
    }
  }
  if (where.empty()) return;
  if (!tables.empty()) keep_wanted(survey.filter_of(tables, {}));
  std::string refusal;
  use_any_server(source.server, source.server.endpoints.size(), never, [&](Session session) {
    for (const Table& table : survey.tables) {
      const std::string name = quoted_table({table.database, table.name});
      const auto failure = session.connection().try_query(
          fmt::format("SELECT 1 FROM {} WHERE ({}\n) LIMIT 0", name, where), [](Connection::Cells) {});
      if (!failure) continue;
      refusal = fmt::format("the server refuses --where for {}: {}", name, failure->text);
      return;
    }
  });
  if (!refusal.empty()) fail(ErrorKind::kUsage, "{}", refusal);
}

}  // namespace rowtap

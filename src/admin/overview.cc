#include "admin/overview.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "admin/redaction.h"
#include "admin/status_json.h"

namespace rowtap {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kMostTables = 10;

// More digits would triple the size of the answer.
double rounded(double number) { return std::round(number * 1000) / 1000; }

Json series_json(const History::SeriesByName& all) {
  Json by_name = Json::object();
  for (const auto& [name, series] : all) {
    Json& samples = by_name[name] = Json::array();
    for (const History::Sample& sample : series.samples) {
      const Json lag = sample.lag_seconds ? Json(rounded(*sample.lag_seconds)) : Json();
      samples.push_back(Json::array({rounded(sample.at_seconds), lag, rounded(sample.per_second)}));
    }
  }
  return by_name;
}

}  // namespace

std::string overview_json(ServiceStatus status, const History& history, bool takes_commands) {
  Json whole;
  whole["takes_commands"] = takes_commands;
  whole["history"]["sources"] = series_json(history.sources());
  whole["history"]["pipes"] = series_json(history.pipes());
  Json& tables = whole["tables"] = Json::array();
  for (const History::TableLoad& load : history.busiest_tables(status, kMostTables)) {
    tables.push_back({{"source", load.source},
                      {"database", load.database},
                      {"table", load.table},
                      {"changes", load.changes},
                      {"per_second", rounded(load.per_second)}});
  }
  for (SourceStatus& source : status.sources) source.health.problem = without_row_values(source.health.problem);
  for (PipeStatus& pipe : status.pipes) {
    pipe.health.problem = without_row_values(pipe.health.problem);
    pipe.changes.clear();
  }
  whole["status"] = Json::parse(status_json(status));
  return whole.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace rowtap

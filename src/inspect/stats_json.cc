#include <nlohmann/json.hpp>

#include "inspect/stats_report.h"
#include "source/bound.h"

namespace rowtap {
namespace {

using Json = nlohmann::ordered_json;

Json with_counts(Json object, const LogStats::Counts& counts) {
  object["inserts"] = counts.inserts;
  object["updates"] = counts.updates;
  object["deletes"] = counts.deletes;
  object["bytes"] = counts.bytes;
  return object;
}

Json json_of(const LogStats::Commit& commit) {
  return {{"pos", commit.position}, {"tx", commit.id}, {"ts", time_text(commit.micros)}};
}

Json json_of(const std::vector<LogStats::TransactionSize>& transactions) {
  Json list = Json::array();
  for (const LogStats::TransactionSize& size : transactions) {
    Json& entry = list.emplace_back(with_counts(json_of(size.commit), size.counts));
    entry["log_bytes"] = size.log_bytes;
    entry["seconds"] = size.seconds;
  }
  return list;
}

}  // namespace

std::string stats_json(const LogStats& stats) {
  const auto time = [&](std::int64_t micros) { return stats.transactions == 0 ? Json() : Json(time_text(micros)); };
  Json all = with_counts({{"first_ts", time(stats.first_micros)},
                          {"last_ts", time(stats.last_micros)},
                          {"transactions", stats.transactions}},
                         stats.total);
  all["statements"] = stats.statements;
  all["ddl_count"] = stats.ddl_count;
  all["bucket_seconds"] = stats.timeline.bucket_seconds();
  all["largest"] = json_of(stats.largest);
  all["longest"] = json_of(stats.longest);
  for (const char* list : {"tables", "unchanged_columns", "ddl", "timeline"}) all[list] = Json::array();
  for (const auto& [name, counts] : stats.tables) {
    all["tables"].push_back(with_counts({{"db", name.database}, {"table", name.table}}, counts));
  }
  for (const auto& [table, column, bytes] : stats.unchanged_columns) {
    all["unchanged_columns"].push_back(
        {{"db", table.database}, {"table", table.table}, {"column", column}, {"bytes", bytes}});
  }
  for (const LogStats::Ddl& ddl : stats.ddl) {
    Json& entry = all["ddl"].emplace_back(json_of(ddl.commit));
    entry["db"] = ddl.database;
    entry["sql"] = ddl.sql;
  }
  for (const auto& [start, bucket] : stats.timeline.buckets()) {
    all["timeline"].push_back({{"ts", time_text(start * 1'000'000)},
                               {"transactions", bucket.transactions},
                               {"changes", bucket.changes},
                               {"bytes", bucket.bytes}});
  }
  return all.dump(-1, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace rowtap

#include "admin/status_json.h"

#include <nlohmann/json.hpp>

#include "admin/purge.h"
#include "admin/redaction.h"

namespace rowtap {
namespace {

using Json = nlohmann::ordered_json;

template <typename Number>
Json or_null(const std::optional<Number>& number) {
  return number ? Json(*number) : Json();
}

void add_health(Json& fields, const Health& health) {
  fields["state"] = to_string(health.state);
  fields["state_seconds"] = health.state_seconds;
  fields["problem"] = health.problem;
  fields["errors"] = health.errors;
  const bool has_passed = health.problem.empty();
  const std::string& last_error = has_passed ? health.last_error : health.problem;
  fields["last_error"] = without_row_values(last_error);
  fields["last_error_seconds"] = last_error.empty() ? Json() : Json(has_passed ? health.last_error_seconds : 0.0);
}

template <typename Part>
Json shared_fields(const Part& part) {
  const PositionStatus& position = part.position;
  Json fields;
  fields["name"] = part.name;
  add_health(fields, part.health);
  fields["position"]["file"] = position.file;
  fields["position"]["offset"] = position.offset;
  fields["position"]["gtids"] = position.gtids;
  fields["position"]["commit_micros"] = position.commit_micros;
  fields["lag_seconds"] = or_null(part.lag_seconds);
  return fields;
}

Json source_json(const SourceStatus& source, bool is_in_cluster) {
  Json fields = shared_fields(source);
  fields["server"] = source.server;
  fields["transactions"] = source.transactions;
  fields["relay_bytes"] = source.relay_bytes;
  fields["relay_segments"] = source.relay_segments;
  fields["relay_max_bytes"] = source.relay_max_bytes;
  fields["binlog_expiry_seconds"] = or_null(source.binlog_expiry_seconds);
  fields["purge_seconds"] = or_null(purge_seconds(source));
  if (!is_in_cluster) return fields;
  fields["leader"] = source.leader.empty() ? Json() : Json(source.leader);
  fields["is_leader"] = source.is_leader;
  fields["epoch"] = source.epoch;
  return fields;
}

Json cluster_json(const ClusterStatus& cluster) {
  Json fields;
  fields["node"] = cluster.node;
  add_health(fields, cluster.health);
  fields["notes"] = cluster.notes;
  Json& nodes = fields["nodes"] = Json::array();
  for (const NodeStatus& node : cluster.nodes) {
    nodes.push_back(
        {{"name", node.name}, {"is_self", node.is_self}, {"is_silent", node.is_silent}, {"leads", node.leads}});
  }
  return fields;
}

Json snapshot_json(const SnapshotStatus& snapshot) {
  Json fields;
  fields["is_active"] = snapshot.is_active;
  fields["table"] = snapshot.table;
  fields["table_rows"] = snapshot.table_rows;
  fields["estimated_table_rows"] = snapshot.estimated_table_rows;
  fields["later_tables"] = snapshot.later_tables;
  fields["estimated_later_rows"] = snapshot.estimated_later_rows;
  fields["rows"] = snapshot.rows;
  fields["complete_tables"] = snapshot.complete_tables;
  return fields;
}

Json pipe_json(const PipeStatus& pipe, const ServiceStatus& service) {
  Json fields = shared_fields(pipe);
  fields["lag_bytes"] = or_null(pipe.lag_bytes);
  fields["purge_seconds"] = or_null(purge_seconds(pipe, service));
  fields["source"] = pipe.source;
  fields["sink"] = pipe.sink;
  fields["is_catching_up"] = pipe.is_catching_up;
  fields["dead_letters"] = pipe.dead_letters;
  fields["skips"] = pipe.skips;
  fields["notes"] = pipe.notes;
  if (pipe.client_id) fields["client"] = {{"id", *pipe.client_id}, {"filter", pipe.subscription}};
  fields["snapshot"] = snapshot_json(pipe.snapshot);
  Json& changes = fields["changes"] = Json::array();
  for (const ChangeCount& count : pipe.changes) {
    Json& entry = changes.emplace_back();
    entry["database"] = count.database;
    entry["table"] = count.table;
    entry["operation"] = to_string(count.operation);
    entry["count"] = count.count;
  }
  return fields;
}

}  // namespace

std::string_view to_string(RunState state) noexcept {
  switch (state) {
    case RunState::kStarting:
      return "starting";
    case RunState::kRunning:
      return "running";
    case RunState::kRetrying:
      return "retrying";
    case RunState::kPaused:
      return "paused";
    case RunState::kStopped:
      return "stopped";
    case RunState::kOffline:
      return "offline";
    case RunState::kRemoved:
      return "removed";
    case RunState::kStandby:
      return "standby";
  }
  return {};
}

std::string status_json(const ServiceStatus& status) {
  Json whole;
  whole["version"] = ROWTAP_VERSION;
  whole["is_running"] = status.is_running;
  whole["uptime_seconds"] = status.uptime_seconds;
  whole["reload_error"] = status.reload_error;
  whole["sources"] = Json::array();
  whole["pipes"] = Json::array();
  for (const SourceStatus& source : status.sources)
    whole["sources"].push_back(source_json(source, status.cluster.has_value()));
  for (const PipeStatus& pipe : status.pipes) whole["pipes"].push_back(pipe_json(pipe, status));
  if (status.cluster) whole["cluster"] = cluster_json(*status.cluster);
  return whole.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace rowtap

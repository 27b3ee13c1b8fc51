#include "admin/metrics.h"

#include <prometheus/text_serializer.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "admin/purge.h"
#include "admin/status_json.h"
#include "base/utf8.h"

namespace rowtap {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;
using prometheus::MetricType;

// All that a running service has.
constexpr std::array kStates{RunState::kStarting, RunState::kRunning, RunState::kRetrying, RunState::kPaused,
                             RunState::kStopped,  RunState::kRemoved, RunState::kStandby};

class Families {
 public:
  // A name that ends in _total is a counter's.
  template <typename Number>
  void add(const std::string& short_name, std::string_view help, Labels labels, Number value) {
    const std::string name = "rowtap_" + short_name;
    auto family = std::ranges::find(families_, name, &prometheus::MetricFamily::name);
    if (family == families_.end()) {
      family = families_.insert(
          family, {name, std::string(help), name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge});
    }
    // One label that is not UTF-8 would fail the whole scrape.
    for (auto& label : labels) {
      const std::string raw = label.value;
      label.value.resize(write_repaired_utf8(label.value.data(), raw) - label.value.data());
    }
    prometheus::ClientMetric& metric = family->metric.emplace_back();
    metric.label = std::move(labels);
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
  }

  [[nodiscard]] std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

// 7 for binlog.000007. As a label, the name would leave a dead series behind at each rotation.
std::uint64_t file_number(std::string_view file) {
  file.remove_prefix(file.rfind('.') + 1);
  std::uint64_t number = 0;
  std::from_chars(file.data(), file.data() + file.size(), number);
  return number;
}

template <typename Part>
void add_shared(Families& families, const std::string& kind, const Part& part, std::optional<double> until_purge) {
  const Labels own{{kind, part.name}};
  for (const RunState state : kStates) {
    families.add(kind + "_state", "1 for the state that it is in",
                 {own.front(), {"state", std::string(to_string(state))}}, state == part.health.state);
  }
  families.add(kind + "_errors_total", "Failures, whether retried or not", own, part.health.errors);
  if (part.lag_seconds) families.add(kind + "_lag_seconds", "How far it is behind the server", own, *part.lag_seconds);
  if (until_purge) {
    families.add(kind + "_purge_seconds", "The least time until the server's expiry purges its position", own,
                 *until_purge);
  }
  const PositionStatus& position = part.position;
  if (!position.file.empty()) {
    families.add(kind + "_position_file", "The number of the binlog file", own, file_number(position.file));
    families.add(kind + "_position_offset_bytes", "The offset in the binlog file", own, position.offset);
  }
  if (position.commit_micros != 0) {
    families.add(kind + "_commit_timestamp_seconds", "When its last transaction committed", own,
                 static_cast<double>(position.commit_micros) / 1e6);
  }
}

void add_source(Families& families, const SourceStatus& source) {
  add_shared(families, "source", source, purge_seconds(source));
  const Labels own{{"source", source.name}};
  families.add("source_transactions_total", "Transactions taken in", own, source.transactions);
  families.add("source_relay_bytes", "The size of the relay log", own, source.relay_bytes);
  families.add("source_relay_segments", "The files of the relay log", own, source.relay_segments);
  families.add("source_relay_max_bytes", "The size of the relay log at which the source pauses", own,
               source.relay_max_bytes);
  if (!source.binlog_expiry_seconds) return;
  families.add("source_binlog_expiry_seconds", "How long the server keeps binlogs; 0 if it purges none by age", own,
               *source.binlog_expiry_seconds);
}

void add_snapshot(Families& families, const Labels& own, const SnapshotStatus& snapshot) {
  const std::uint64_t left_in_table =
      std::max(snapshot.estimated_table_rows, snapshot.table_rows) - snapshot.table_rows;
  families.add("pipe_snapshot_active", "1 while a snapshot runs or waits", own, snapshot.is_active);
  families.add("pipe_snapshot_rows_total", "Rows that snapshots have read", own, snapshot.rows);
  families.add("pipe_snapshot_tables_total", "Tables that snapshots have completed", own, snapshot.complete_tables);
  families.add("pipe_snapshot_rows_left", "Rows left to copy, by the server's estimates", own,
               left_in_table + snapshot.estimated_later_rows);
}

void add_pipe(Families& families, const PipeStatus& pipe, const ServiceStatus& service) {
  add_shared(families, "pipe", pipe, purge_seconds(pipe, service));
  const Labels own{{"pipe", pipe.name}};
  families.add("pipe_info", "The pipe's source and sink", {own.front(), {"source", pipe.source}, {"sink", pipe.sink}},
               1);
  if (pipe.lag_bytes) families.add("pipe_lag_bytes", "Relay log that the sink has not confirmed", own, *pipe.lag_bytes);
  families.add("pipe_catching_up", "1 while it reads on a connection of its own", own, pipe.is_catching_up);
  families.add("pipe_dead_letters_total", "Changes written to the dead-letter file", own, pipe.dead_letters);
  families.add("pipe_skips_total", "Skips by command", own, pipe.skips);
  add_snapshot(families, own, pipe.snapshot);
  for (const ChangeCount& count : pipe.changes) {
    families.add("pipe_changes_total", "Changes that the sink has confirmed",
                 {own.front(),
                  {"database", count.database},
                  {"table", count.table},
                  {"operation", std::string(to_string(count.operation))}},
                 count.count);
  }
}

void add_cluster(Families& families, const ClusterStatus& cluster, const std::vector<SourceStatus>& sources) {
  families.add("cluster_connected", "1 while this node is in touch with ZooKeeper", {},
               cluster.health.state == RunState::kRunning);
  families.add("cluster_nodes", "Nodes that send heartbeats", {},
               std::ranges::count(cluster.nodes, false, &NodeStatus::is_silent));
  for (const SourceStatus& source : sources) {
    families.add("source_leader", "1 while this node leads it", {{"source", source.name}}, source.is_leader);
    if (source.epoch == 0) continue;
    families.add("source_epoch", "How many times a node has been elected", {{"source", source.name}}, source.epoch);
  }
}

}  // namespace

std::string metrics_text(const ServiceStatus& status) {
  Families families;
  families.add("build_info", "The program's version", {{"version", ROWTAP_VERSION}}, 1);
  families.add("uptime_seconds", "Time since the service started", {}, status.uptime_seconds);
  families.add("reload_refused", "1 if the last reload was refused", {}, !status.reload_error.empty());
  for (const SourceStatus& source : status.sources) add_source(families, source);
  for (const PipeStatus& pipe : status.pipes) add_pipe(families, pipe, status);
  if (status.cluster) add_cluster(families, *status.cluster, status.sources);
  return families.text();
}

}  // namespace rowtap

#include "admin/status_table.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "base/amounts.h"
#include "base/fail.h"
#include "base/words.h"

namespace rowtap {
namespace {

using Json = nlohmann::json;
using Cells = std::vector<std::string>;

std::string text(const Json& value) {
  const std::string shown = value.is_string() ? printable(value.get<std::string>()) : value.dump();
  return shown.empty() ? "-" : shown;
}

std::string duration_text(const Json& value) {
  if (value.is_null()) return "-";
  const auto seconds = value.get<double>();
  if (seconds < 60) return fmt::format("{:.1f}s", seconds);
  if (seconds < 3600) return fmt::format("{:.1f}m", seconds / 60);
  return seconds < 86400 ? fmt::format("{:.1f}h", seconds / 3600) : fmt::format("{:.1f}d", seconds / 86400);
}

std::string size_text(const Json& value) { return value.is_null() ? "-" : bytes_text(value.get<std::uint64_t>()); }

std::string position_text(const Json& part) {
  const Json& position = part.at("position");
  if (position.at("file").get<std::string>().empty()) return text(position.at("gtids"));
  return text(position.at("file")) + ':' + text(position.at("offset"));
}

std::string aligned(const std::vector<Cells>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string lines;
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) lines += row[i] + std::string(widths[i] - row[i].size() + 2, ' ');
    lines += row.back() + '\n';
  }
  return lines;
}

Cells source_row(const Json& source) {
  return {text(source.at("name")),
          text(source.at("state")),
          duration_text(source.at("lag_seconds")),
          size_text(source.at("relay_bytes")),
          text(source.at("errors")),
          position_text(source),
          text(source.at("server"))};
}

Cells pipe_row(const Json& pipe) {
  std::uint64_t changes = 0;
  for (const Json& entry : pipe.at("changes")) changes += entry.at("count").get<std::uint64_t>();
  return {text(pipe.at("name")),
          text(pipe.at("state")),
          duration_text(pipe.at("lag_seconds")),
          size_text(pipe.at("lag_bytes")),
          std::to_string(changes),
          text(pipe.at("errors")),
          position_text(pipe),
          text(pipe.at("source")),
          text(pipe.at("sink"))};
}

std::string snapshot_text(const Json& snapshot) {
  if (snapshot.at("table").get<std::string>().empty()) return "a snapshot waits";
  return fmt::format("copying {}: {} of about {} rows; tables behind it: {}", text(snapshot.at("table")),
                     text(snapshot.at("table_rows")), text(snapshot.at("estimated_table_rows")),
                     text(snapshot.at("later_tables")));
}

// What is too long or too rare for a column.
std::string remarks(std::string_view kind, const Json& part) {
  std::string lines;
  const auto add = [&](const std::string& remark) {
    lines += fmt::format("{} {}: {}\n", kind, text(part.at("name")), remark);
  };
  if (!part.at("problem").get<std::string>().empty()) add(text(part.at("problem")));
  if (kind != "pipe") return lines;
  if (part.at("is_catching_up").get<bool>()) add("catching up on a connection of its own");
  if (const Json& snapshot = part.at("snapshot"); snapshot.at("is_active").get<bool>()) add(snapshot_text(snapshot));
  if (part.at("dead_letters") != 0) add("dead letters: " + text(part.at("dead_letters")));
  if (part.at("skips") != 0) add("skips: " + text(part.at("skips")));
  if (part.contains("client")) {
    const std::string filter = printable(part["client"].at("filter").get<std::string>());
    add("serves the client " + text(part["client"].at("id")) + (filter.empty() ? "" : ", with the filter " + filter));
  }
  for (const Json& note : part.at("notes")) add(text(note));
  return lines;
}

Cells node_row(const Json& node) {
  std::string leads;
  for (const Json& source : node.at("leads")) leads += (leads.empty() ? "" : ", ") + text(source);
  const char* const state = node.at("is_silent").get<bool>() ? "silent" : leads.empty() ? "standby" : "leader";
  return {text(node.at("name")) + (node.at("is_self").get<bool>() ? " (this)" : ""), state, text(leads)};
}

std::string cluster_table(const Json& status, std::string& notes) {
  if (!status.contains("cluster")) return {};
  const Json& cluster = status["cluster"];
  std::vector<Cells> nodes{{"NODE", "STATE", "LEADS"}};
  for (const Json& node : cluster.at("nodes")) nodes.push_back(node_row(node));
  if (nodes.size() == 1) nodes.push_back({text(cluster.at("node")) + " (this)", text(cluster.at("state")), "-"});
  if (!cluster.at("problem").get<std::string>().empty()) notes += "cluster: " + text(cluster.at("problem")) + '\n';
  for (const Json& note : cluster.at("notes")) notes += "cluster: " + text(note) + '\n';
  return aligned(nodes) + '\n';
}

std::string table_of(const Json& status) {
  std::vector<Cells> sources{{"SOURCE", "STATE", "LAG", "RELAY", "ERRORS", "POSITION", "SERVER"}};
  std::vector<Cells> pipes{{"PIPE", "STATE", "LAG", "BACKLOG", "CHANGES", "ERRORS", "POSITION", "SOURCE", "SINK"}};
  std::string notes;
  if (!status.at("is_running").get<bool>()) notes += "the service is not running\n";
  if (!status.at("reload_error").get<std::string>().empty()) {
    notes += "the last reload was refused: " + text(status.at("reload_error")) + '\n';
  }
  const std::string nodes = cluster_table(status, notes);
  for (const Json& source : status.at("sources")) {
    sources.push_back(source_row(source));
    notes += remarks("source", source);
  }
  for (const Json& pipe : status.at("pipes")) {
    pipes.push_back(pipe_row(pipe));
    notes += remarks("pipe", pipe);
  }
  return nodes + aligned(sources) + '\n' + aligned(pipes) + (notes.empty() ? "" : '\n' + notes);
}

}  // namespace

std::string status_table(const std::string& json) {
  try {
    return table_of(Json::parse(json));
  } catch (const Json::exception&) {
    fail(ErrorKind::kConnection, "the status is not in the form that this version knows; --json shows it as it is");
  }
}

}  // namespace rowtap

#include "migrate/import_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "base/words.h"
#include "change/table_pattern.h"
#include "migrate/starts.h"
#include "service/toml_text.h"

namespace rowtap {
namespace {

constexpr std::string_view kClusterSteps =
    "Import on ONE node only, and start that one first: it moves the checkpoints from its data directory to ZooKeeper. "
    "Then start the others with empty data directories and the same configuration, but for their own addresses in "
    "`listen` and `advertise`.";

// Lines that each begin with `margin`.
std::string wrapped(std::string_view margin, std::string_view text) {
  constexpr std::size_t kWidth = 110;
  const std::string safe = printable(text);
  std::string lines;
  std::string line;
  for (const std::string_view word : split_at(' ', safe)) {
    if (!line.empty() && margin.size() + line.size() + word.size() >= kWidth) {
      lines += fmt::format("{}{}\n", margin, std::exchange(line, {}));
    }
    line.append(line.empty() ? "" : " ") += word;
  }
  return fmt::format("{}{}{}\n", lines, margin, line);
}

std::string paragraphs(std::string_view margin, const std::vector<std::string>& texts) {
  std::string lines;
  for (const std::string& text : texts) lines += wrapped(margin, text);
  return lines;
}

std::string table_key(const std::string& name) { return name.find('.') == std::string::npos ? name : toml_text(name); }

// Nothing for what is empty.
std::string text_line(std::string_view key, std::string_view value) {
  return value.empty() ? "" : fmt::format("{} = {}\n", key, toml_text(value));
}

std::string list_line(std::string_view key, std::vector<std::string> values, std::string_view more = {}) {
  for (std::string& value : values) value = toml_text(value);
  return values.empty() ? "" : fmt::format("{} = [{}{}]\n", key, fmt::join(values, ", "), more);
}

std::string start_text(const ImportedClient& client, std::string_view margin) {
  if (!client.start) return wrapped(margin, client.name + " has no start");
  return wrapped(margin, fmt::format("{} starts at {}", client.name, client.start->text)) +
         paragraphs(std::string(margin) + "  ", client.start->remarks);
}

std::string left_text(const Installation& canal, std::string_view margin) {
  std::string lines = canal.left.empty() ? "" : fmt::format("\n{}Not carried over:\n", margin);
  for (const LeftSettings& group : canal.left) {
    lines += wrapped(std::string(margin) + "  ", fmt::format("{}: {}:", group.file, group.reason));
    lines += wrapped(std::string(margin) + "    ", fmt::format("{}", fmt::join(group.keys, ", ")));
  }
  return lines;
}

void add_starts(std::vector<const ClientStart*>& starts, const Destination& destination) {
  for (const ImportedClient& client : destination.clients) {
    if (client.start) starts.push_back(&*client.start);
  }
}

std::string source_text(const Installation& canal, const Destination& first) {
  std::vector<const ClientStart*> starts;
  for (const Destination& destination : canal.destinations) {
    if (destination.source == first.name) add_starts(starts, destination);
  }
  return fmt::format("\n[source.{}]\n{}# The earliest start of its clients. It counts only at the first run.\n{}",
                     table_key(first.name), text_line("url", first.url()), text_line("from", earliest_of(starts).text));
}

std::string number_line(std::string_view key, std::optional<std::int64_t> value) {
  return value ? fmt::format("{} = {}\n", key, *value) : "";
}

std::string batches_text(const Destination& destination) {
  std::string text = destination.counts_entries ? text_line("batch_mode", "entries")
                                                : number_line("batch_unit", destination.batch_unit);
  if (destination.ddl_isolation) text += "ddl_isolation = true\n";
  if (!destination.transaction_entries) text += "transaction_entries = false\n";
  return text;
}

std::string kafka_text(const std::string& pipe, const KafkaProducer& producer, const KafkaRoutes& routes) {
  std::string text = text_line("format", "canal-json") + text_line("topic", routes.topic);
  text += "# As Canal. For exactly once, remove this and have consumers set isolation.level=read_committed.\n";
  text += text_line("delivery", "at-least-once");
  text += fmt::format("\n[pipe.{}.canal_mq]\n", pipe) + text_line("dynamic_topic", routes.dynamic_topic);
  text += text_line("partition_hash", routes.partition_hash) + number_line("partitions_num", routes.partitions);
  text += text_line("dynamic_topic_partition_num", routes.partitions_by_topic);
  text += number_line("partition", routes.partition);
  if (!producer.hashes_database) text += "database_hash = false\n";
  if (!producer.properties.empty()) text += fmt::format("\n[pipe.{}.properties]\n", pipe);
  for (const auto& [name, value] : producer.properties) text += text_line(table_key(name), value);
  return text;
}

std::string listener_text(const Installation& canal) {
  std::string text = "\n[canal]\n" + text_line("listen", canal.listen) + text_line("advertise", canal.advertised_host);
  text += text_line("user", canal.user) + text_line("password_hash", canal.password_hash);
  return canal.allows_no_password ? text + "allow_no_password = true\n" : text;
}

std::string cluster_text(const zk::Address& address) {
  return '\n' + wrapped("# ", kClusterSteps) + "[cluster]\n" + text_line("zookeeper", address.to_string()) +
         text_line("user", address.user) + text_line("password", address.password);
}

std::string pipe_text(const Installation& canal, const Destination& destination) {
  const std::string key = table_key(destination.name);
  std::string text = '\n' + paragraphs("# ", destination.notes);
  for (const ImportedClient& client : destination.clients) text += start_text(client, "# ");
  text += fmt::format("[pipe.{}]\n", key) + text_line("sink", canal.kafka ? canal.kafka->url : "canal") +
          text_line("source", destination.source);
  std::vector<const ClientStart*> starts;
  add_starts(starts, destination);
  text += "# The earliest start of its clients. It counts only for one without a checkpoint in data_dir.\n";
  text += text_line("from", earliest_of(starts).text);
  text += text_line("time_zone", canal.time_zone);
  text += text_line("filter", destination.filter) + text_line("black_filter", destination.black_filter);
  text += list_line("exclude_operations", destination.excluded_operations);
  text +=
      canal.kafka && destination.kafka ? kafka_text(key, *canal.kafka, *destination.kafka) : batches_text(destination);
  for (const FieldFilter& filter : destination.field_filters) {
    text += fmt::format("\n[[pipe.{}.table]]\n", key);
    text += text_line("match", literal_pattern(filter.database, filter.table));
    text += list_line(filter.keeps ? "keep" : "drop", filter.columns);
    text += "# As in Canal, they need not exist.\n" +
            list_line("optional", filter.columns, filter.lacks_table ? ", true" : "");
  }
  return text;
}

}  // namespace

std::string config_text(const Installation& canal, const std::string& data_dir) {
  std::string text = "# Made by rowtap import-canal. It holds passwords.\n" + paragraphs("# ", canal.warnings);
  text += "\n# The clients' checkpoints are in this folder. If you move it, move it whole.\n" +
          text_line("data_dir", data_dir);
  if (!canal.kafka) text += listener_text(canal);
  if (canal.zookeeper) text += cluster_text(*canal.zookeeper);
  for (const Destination& destination : canal.destinations) {
    if (destination.source == destination.name) text += source_text(canal, destination);
  }
  for (const Destination& destination : canal.destinations) text += pipe_text(canal, destination);
  return text + left_text(canal, "# ");
}

std::string report_text(const Installation& canal) {
  std::string text;
  for (const Destination& destination : canal.destinations) {
    text += fmt::format("Destination {}:\n", destination.name);
    for (const ImportedClient& client : destination.clients) text += start_text(client, "  ");
    text += paragraphs("  ", destination.notes);
  }
  if (canal.zookeeper) {
    text +=
        fmt::format("\nCluster on ZooKeeper at {}:\n{}", canal.zookeeper->to_string(), wrapped("  ", kClusterSteps));
  }
  return text + left_text(canal, "");
}

}  // namespace rowtap

// Drives BinlogClient and EventReader through their public headers, and prints a line of JSON for all that happens.
//
//   client_probe listen|iterate|events [KEY=VALUE...] URL|FILE...
//
// from, until, include: as StreamOptions. resume: a checkpoint. snapshot: rows in a chunk. throw_at, stop_at: the
// number of the change, from 1, at which the listener throws, or the loop ends. takes_errors: adds an error listener.

#include <iostream>
#include <map>

#include "rowtap/client.h"
#include "rowtap/event_reader.h"
#include "rowtap/json_writer.h"

namespace {

using namespace rowtap;
using Settings = std::map<std::string, std::string>;

std::string json_text(std::string_view text) {
  std::string json = "\"";
  for (const char byte : text) {
    if (byte == '"' || byte == '\\') json += '\\';
    json += byte == '\n' ? ' ' : byte;
  }
  return json + '"';
}

void say(std::string_view what, std::string_view text) {
  std::cout << R"({"op":)" << json_text(what) << R"(,"text":)" << json_text(text) << '}' << std::endl;
}

void print(const Change& change) {
  JsonWriter json;
  json.append(change);
  std::cout << json.text() << std::flush;
}

void listen_to(BinlogClient& client, Settings& settings) {
  int count = 0;
  client.on_start([](const StreamCheckpoint& checkpoint) { say("start", checkpoint.to_string()); });
  client.on_position([](const StreamCheckpoint& checkpoint) { say("position", checkpoint.to_string()); });
  client.on_ddl([](const Change& change) { say("on_ddl", change.sql); });
  client.on_change([&](const Change& change) {
    if (std::to_string(++count) == settings["throw_at"]) throw std::runtime_error("from the listener");
    print(change);
  });
  if (settings.contains("takes_errors")) client.on_error([](const Error& error) { say("error", error.what()); });
  try {
    say("returned", client.run() ? "true" : "false");
  } catch (const std::runtime_error& error) {
    say("thrown", error.what());
    say("afterwards", client.ended() && client.next() == nullptr ? "ended" : "running");
  }
  if (const auto checkpoint = client.checkpoint()) say("checkpoint", checkpoint->to_string());
}

void iterate(BinlogClient& client, Settings& settings) {
  int count = 0;
  for (const Change& change : client) {
    print(change);
    if (std::to_string(++count) != settings["stop_at"]) continue;
    say("after_change", client.checkpoint_after_change().to_string());
    break;
  }
  say("checkpoint", client.checkpoint().value().to_string());
}

std::string rows_text(const events::Rows& rows) {
  JsonWriter json;
  std::string text;
  for (const events::RowImages& images : rows.rows) {
    text += text.empty() ? "[" : ",[";
    for (const Row* row : {&images.before, &images.after}) {
      json.clear();
      if (!row->empty()) json.append_row(*rows.table, *row);
      text.append(row->empty() ? "null" : json.text()) += row == &images.before ? ',' : ']';
    }
  }
  return '[' + text + ']';
}

std::string detail_of(const events::Event& event) {
  if (const auto* rows = event.as<events::Rows>()) return rows_text(*rows);
  if (const auto* query = event.as<events::Query>()) return json_text(query->sql);
  if (const auto* gtid = event.as<events::Gtid>()) return json_text(gtid->gtid);
  if (const auto* map = event.as<events::TableMap>()) return json_text(map->table->database + '.' + map->table->name);
  if (const auto* xid = event.as<events::Xid>()) return json_text("xid=" + std::to_string(xid->xid));
  if (const auto* rotate = event.as<events::Rotate>()) return json_text(rotate->file);
  if (const auto* format = event.as<events::FormatDescription>()) return json_text(format->server_version);
  return "null";
}

void print_events(EventReader reader) {
  for (const events::Event& event : reader) {
    std::cout << std::boolalpha << R"({"op":"event","file":)" << json_text(event.file) << R"(,"offset":)"
              << event.offset << R"(,"size":)" << event.size << R"(,"starts":)" << event.starts_transaction
              << R"(,"ends":)" << event.ends_transaction << R"(,"packed":)" << event.is_from_payload << R"(,"detail":)"
              << detail_of(event) << "}\n";
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) return 2;
  const std::string mode = argv[1];
  Settings settings;
  std::vector<std::string> sources;
  for (const std::string& argument : std::vector<std::string>(argv + 2, argv + argc)) {
    const std::size_t equals = argument.find('=');
    if (equals == std::string::npos || argument.starts_with("mysql://")) {
      sources.push_back(argument);
    } else {
      settings[argument.substr(0, equals)] = argument.substr(equals + 1);
    }
  }
  StreamOptions options{.from = settings["from"], .until = settings["until"]};
  if (settings.contains("include")) options.filter = TableFilter({settings["include"]}, {});
  if (settings.contains("snapshot")) {
    options.snapshot = CopyOptions{.chunk_rows = static_cast<std::uint32_t>(std::stoul(settings["snapshot"]))};
  }
  const bool is_live = sources.at(0).starts_with("mysql://");
  if (mode == "events") {
    print_events(is_live ? EventReader::from_server(ServerAddress::parse(sources[0]), options)
                         : EventReader::from_files(sources, options));
    return 0;
  }
  std::optional<StreamCheckpoint> checkpoint;
  if (settings.contains("resume")) checkpoint = StreamCheckpoint::parse(settings["resume"]);
  BinlogClient client = is_live ? BinlogClient::from_server(ServerAddress::parse(sources[0]), options, checkpoint)
                                : BinlogClient::from_files(sources, options, checkpoint);
  mode == "listen" ? listen_to(client, settings) : iterate(client, settings);
  return 0;
} catch (const Error& error) {
  std::cerr << "rowtap: error: " << error.what() << '\n';
  return 1;
}

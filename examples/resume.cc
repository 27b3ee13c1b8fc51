// Prints a server's changes as JSON until standard input ends, and goes on from there when it is run again:
//
//   resume mysql://cdc:secret@db1 shop.checkpoint

#include <filesystem>
#include <fstream>
#include <iostream>
#include <limits>
#include <thread>

#include "rowtap/client.h"
#include "rowtap/json_writer.h"

namespace {

std::optional<rowtap::StreamCheckpoint> load(const std::string& path) {
  if (!std::filesystem::exists(path)) return std::nullopt;
  std::string text;
  std::getline(std::ifstream(path), text);
  return rowtap::StreamCheckpoint::parse(text);
}

// A rename never leaves half a checkpoint. To outlast a power loss, it would need fsync too.
void store(const std::string& path, const rowtap::StreamCheckpoint& checkpoint) {
  std::ofstream file(path + ".new");
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file << checkpoint.to_string() << '\n';
  file.close();
  std::filesystem::rename(path + ".new", path);
}

// What this throws stops the stream, and the next run begins with that transaction.
void print(rowtap::JsonWriter& json, const rowtap::Change& change) {
  json.clear();
  json.append(change);
  if (!(std::cout << json.text() << std::flush)) throw std::runtime_error("can't write to standard output");
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: resume URL CHECKPOINT_FILE\n";
    return 2;
  }
  const std::string path = argv[2];
  const auto client = std::make_shared<rowtap::BinlogClient>(rowtap::BinlogClient::from_server(
      rowtap::ServerAddress::parse(argv[1]),
      {.on_warning = [](const std::string& warning) { std::cerr << warning << '\n'; }}, load(path)));

  rowtap::JsonWriter json;
  client->on_start([&](const rowtap::StreamCheckpoint& checkpoint) {
    store(path, checkpoint);
    std::cerr << "streaming from " << checkpoint.position() << '\n';
  });
  client->on_change([&](const rowtap::Change& change) { print(json, change); });
  client->on_ddl([&](const rowtap::Change& change) { print(json, change); });
  client->on_position([&](const rowtap::StreamCheckpoint& checkpoint) { store(path, checkpoint); });
  client->on_error([](const rowtap::Error& error) { std::cerr << "stopped: " << error.what() << '\n'; });

  // It shares the client, since it still waits if an error ends the stream.
  std::cin.tie(nullptr);
  std::thread([client] {
    std::cin.ignore(std::numeric_limits<std::streamsize>::max());
    client->stop();
  }).detach();
  return client->run() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

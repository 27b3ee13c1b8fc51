// Drives a Connection and a BinlogDump for the black-box tests.
//
//   replica_probe URL query SQL...      prints the TLS version, then each row
//   replica_probe URL state             prints the settings, the head and the binlogs
//   replica_probe URL dump|follow|count FILE:OFFSET|gtid=SET [SERVER_ID]
//
// `dump` and `follow` print each event's type, size and Adler-32, and `idle` before they wait; `count` prints only the
// total size. A MySQL set is given in hex. SIGTERM raises the stop signal. An error prints its kind and its message.
#include <fmt/core.h>
#include <zlib.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <string>
#include <vector>

#include "mysql/binlog_dump.h"
#include "mysql/server_state.h"
#include "rowtap/error.h"

namespace rowtap {
namespace {

StopSignal stop;

void print_rows(Connection& connection, std::span<const std::string> statements) {
  fmt::print("tls={}\n", connection.tls_version());
  std::fflush(stdout);
  for (const std::string& sql : statements) {
    for (const Connection::Row& row : connection.query(sql)) {
      for (const auto& cell : row) fmt::print("{}{}", cell.value_or("NULL"), &cell == &row.back() ? '\n' : '\t');
    }
  }
}

void print_state(Connection& connection) {
  const ServerSettings settings = read_settings(connection);
  fmt::print("{} {} {} {} {} {}\n", settings.server_id, settings.server_uuid, settings.binlog_format, settings.gtids,
             settings.logs_replica_updates, settings.lower_case_table_names);
  require_binlog(connection, settings);
  const BinlogFile head = read_head(connection);
  fmt::print("{} {}\n", head.name, head.size);
  for (const BinlogFile& file : list_binlogs(connection)) fmt::print("{} {}\n", file.name, file.size);
}

DumpRequest request_for(const std::string& start, ServerVersion version) {
  if (!start.starts_with("gtid=")) {
    const std::size_t colon = start.rfind(':');
    return {.file = start.substr(0, colon), .offset = static_cast<std::uint32_t>(std::stoul(start.substr(colon + 1)))};
  }
  DumpRequest request{.by_gtid = true};
  if (version.is_mariadb()) request.gtids = start.substr(5);
  for (std::size_t i = 5; !version.is_mariadb() && i < start.size(); i += 2) {
    request.gtids += static_cast<char>(std::stoi(start.substr(i, 2), nullptr, 16));
  }
  return request;
}

void print_events(BinlogDump dump, bool quiet) {
  std::uint64_t total = 0;
  for (;;) {
    BinlogDump::Status status = dump.next({});
    if (status == BinlogDump::Status::kIdle && !quiet) {
      fmt::print("idle\n");
      std::fflush(stdout);
    }
    while (status == BinlogDump::Status::kIdle) status = dump.next(std::chrono::milliseconds(50));
    if (status == BinlogDump::Status::kEnd) break;
    const Bytes event = dump.event();
    total += event.size();
    if (quiet) continue;
    fmt::print("{} {} {}\n", static_cast<int>(event[4]), event.size(),
               adler32_z(1, reinterpret_cast<const Bytef*>(event.data()), event.size()));
  }
  fmt::print("end {}\n", total);
}

void run(const std::vector<std::string>& arguments) {
  const ServerAddress address = ServerAddress::parse(arguments.at(0));
  Connection connection(address, address.endpoints.front(), stop);
  const std::string& action = arguments.at(1);
  if (action == "query") return print_rows(connection, std::span(arguments).subspan(2));
  if (action == "state") return print_state(connection);
  DumpRequest request = request_for(arguments.at(2), connection.version());
  request.follow = action == "follow";
  request.server_id = arguments.size() > 3 ? static_cast<std::uint32_t>(std::stoul(arguments[3])) : 77;
  print_events(BinlogDump(std::move(connection), request), action == "count");
}

}  // namespace
}  // namespace rowtap

int main(int argc, char** argv) {
  std::signal(SIGTERM, [](int) { rowtap::stop.raise(); });
  try {
    rowtap::run({argv + 1, argv + argc});
    return 0;
  } catch (const rowtap::Stopped&) {
    fmt::print("stopped\n");
    return 0;
  } catch (const rowtap::Error& error) {
    constexpr std::array kKinds{"usage",    "io",       "connection", "access",      "server",
                                "position", "diverged", "corrupt",    "unsupported", "schema"};
    fmt::print(stderr, "{}: {}\n", kKinds.at(static_cast<std::size_t>(error.kind())), error.what());
    return 1;
  }
}

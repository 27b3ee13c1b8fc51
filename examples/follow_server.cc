// Follows a server from now on, and prints a line for each change:
//
//   follow_server mysql://cdc:secret@db1

#include <iostream>

#include "rowtap/client.h"

int main(int argc, char** argv) try {
  auto client = rowtap::BinlogClient::from_server(rowtap::ServerAddress::parse(argc > 1 ? argv[1] : ""));
  client.on_start([](const rowtap::StreamCheckpoint& at) { std::cerr << "streaming from " << at.position() << '\n'; });
  client.on_ddl([](const rowtap::Change& ddl) { std::cout << ddl.sql << std::endl; });
  client.on_change([](const rowtap::Change& change) {
    std::cout << to_string(change.operation) << ' ' << change.database << '.' << change.table_name << std::endl;
  });
  client.run();
} catch (const rowtap::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

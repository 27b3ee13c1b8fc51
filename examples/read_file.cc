// Prints the new values of every inserted or updated row in binlog files:
//
//   read_file binlog.000001 binlog.000002

#include <iostream>

#include "rowtap/client.h"

int main(int argc, char** argv) try {
  for (const rowtap::Change& change : rowtap::BinlogClient::from_files({argv + 1, argv + argc})) {
    if (change.after.empty()) continue;
    std::cout << to_string(change.operation) << ' ' << change.database << '.' << change.table_name;
    for (std::size_t i = 0; i < change.after.size(); ++i) {
      std::cout << ' ' << change.table->columns[i].name << '=' << to_text(change.after[i]);
    }
    std::cout << '\n';
  }
} catch (const rowtap::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

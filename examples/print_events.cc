// Prints the raw events of binlog files:
//
//   print_events binlog.000001

#include <iostream>

#include "rowtap/event_reader.h"

int main(int argc, char** argv) try {
  // Tables that the files don't define get the columns @1, @2, …
  const rowtap::StreamOptions options{.unknown_schema = rowtap::UnknownSchema::kPositional};
  for (const rowtap::events::Event& event : rowtap::EventReader::from_files({argv + 1, argv + argc}, options)) {
    std::cout << event.file << ':' << event.offset << " type " << unsigned{event.type};
    if (const auto* query = event.as<rowtap::events::Query>()) std::cout << ": " << query->sql;
    if (const auto* rows = event.as<rowtap::events::Rows>()) {
      std::cout << ": " << to_string(rows->operation) << " of " << rows->rows.size() << " in " << rows->table->name;
    }
    std::cout << '\n';
  }
} catch (const rowtap::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// Prints the tables of a server through a listener:
//
//   print_snapshot mysql://cdc:secret@db1 'shop.*'

#include <iostream>

#include "rowtap/json_writer.h"
#include "rowtap/snapshot.h"

namespace {

class Printer : public rowtap::SnapshotListener {
 public:
  void on_table_start(const rowtap::Table& table, const rowtap::TableStart& /*start*/) override {
    std::cout << "start of " << table.database << '.' << table.name << '\n';
  }

  void on_row(const rowtap::Change& row) override {
    json_.clear();
    json_.append(row);
    std::cout << json_.text();
  }

  void on_table_complete(const rowtap::Table& table, std::uint64_t rows) override {
    std::cout << "end of " << table.database << '.' << table.name << ": " << rows << " rows\n";
  }

 private:
  rowtap::JsonWriter json_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: print_snapshot URL DB.TABLE\n";
    return 2;
  }
  rowtap::SnapshotOptions options;
  options.filter = rowtap::TableFilter({argv[2]}, {});
  options.on_warning = [](const std::string& warning) { std::cerr << warning << '\n'; };
  options.copy.listeners = std::make_shared<rowtap::SnapshotListeners>();
  options.copy.listeners->add(std::make_shared<Printer>());

  auto snapshot = rowtap::Snapshot::from_server(rowtap::ServerAddress::parse(argv[1]), options);
  while (!snapshot.ended()) snapshot.read();
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

// Runs a SELECT COUNT(*) of its own when a table starts, and compares it with the rows that the snapshot brought:
//
//   count_rows mysql://cdc:secret@db1 'shop.*'
//
// The two may differ for a table that is being written to.

#include <mysql.h>

#include <iostream>
#include <optional>
#include <stdexcept>

#include "rowtap/snapshot.h"

namespace {

std::string backquoted(const std::string& name) {
  std::string text = "`";
  for (const char byte : name) text.append(byte == '`' ? 2 : 1, byte);
  return text + '`';
}

class Counter : public rowtap::SnapshotListener {
 public:
  explicit Counter(const rowtap::ServerAddress& server) {
    const rowtap::Endpoint& endpoint = server.endpoints.front();
    mysql_options(mysql_.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
    if (mysql_real_connect(mysql_.get(), endpoint.host.c_str(), server.user.c_str(),
                           server.password.value_or("").c_str(), nullptr, endpoint.port,
                           endpoint.socket.empty() ? nullptr : endpoint.socket.c_str(), 0) == nullptr) {
      throw std::runtime_error(mysql_error(mysql_.get()));
    }
  }

  // What this throws becomes a warning, and the snapshot goes on.
  void on_table_start(const rowtap::Table& table, const rowtap::TableStart& /*start*/) override {
    counted_.reset();
    const std::string sql = "SELECT COUNT(*) FROM " + backquoted(table.database) + '.' + backquoted(table.name);
    const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(
        mysql_query(mysql_.get(), sql.c_str()) == 0 ? mysql_store_result(mysql_.get()) : nullptr, mysql_free_result);
    if (!result) throw std::runtime_error(mysql_error(mysql_.get()));
    counted_ = mysql_fetch_row(result.get())[0];
  }

  void on_table_complete(const rowtap::Table& table, std::uint64_t rows) override {
    std::cout << table.database << '.' << table.name << ": counted " << counted_.value_or("nothing") << ", copied "
              << rows << '\n';
  }

 private:
  std::unique_ptr<MYSQL, decltype(&mysql_close)> mysql_{mysql_init(nullptr), mysql_close};
  std::optional<std::string> counted_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: count_rows URL DB.TABLE\n";
    return 2;
  }
  const auto server = rowtap::ServerAddress::parse(argv[1]);
  const auto listeners = std::make_shared<rowtap::SnapshotListeners>();
  listeners->add(std::make_shared<Counter>(server));

  auto snapshot = rowtap::Snapshot::from_server(
      server, {.filter = rowtap::TableFilter({argv[2]}, {}),
               .copy = {.listeners = listeners},
               .on_warning = [](const std::string& warning) { std::cerr << warning << '\n'; }});
  while (!snapshot.ended()) snapshot.read();
  return listeners->failures() == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

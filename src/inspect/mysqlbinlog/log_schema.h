#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/stop_signal.h"
#include "base/warnings.h"
#include "binlog/query_event.h"
#include "binlog/table_map.h"
#include "inspect/mysqlbinlog/options.h"
#include "schema/catalog.h"

namespace rowtap {
class ProvenCatalog;
}

namespace rowtap::mysqlbinlog {

// Whether the statement is about one of `tables`, or may be.
bool concerns(const TableFilter& tables, const Event& event, const QueryEvent& query, const Format& format);

// The columns' names at the log's current place: from the table map, the DDL so far, a dump or the server.
// It sees events as they are logged, before any database is renamed.
class LogSchema {
 public:
  // The references must outlive it.
  LogSchema(const Options& options, Warnings& warnings);
  ~LogSchema();

  // Forgets what is known unless `name` follows the last file.
  void enter_file(const std::string& name);
  // The selected events start here, which is the time that the dump stands for.
  void reach_start(ServerVersion server);
  // Takes every event. True if names may have changed.
  bool follow(const Event& event, const Format& format, std::uint64_t offset);

  // Each column's name, ready to print; or none, with a warning.
  std::vector<std::string> names_of(const TableMap& map, ServerVersion server);

 private:
  std::string ask_server(const ObjectName& table);

  const Options* options_;
  Warnings* warnings_;
  Catalog catalog_;
  Position position_;
  bool has_started_ = false;
  bool in_transaction_ = false;
  bool in_uncommitted_alter_ = false;
  Buffer scratch_;

  StopSignal never_;
  std::unique_ptr<ProvenCatalog> server_catalog_;
};

}  // namespace rowtap::mysqlbinlog

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mysql/connection.h"

namespace rowtap {

// The global settings that capture depends on.
struct ServerSettings {
  std::uint32_t server_id = 0;
  std::string server_uuid;  // Empty on MariaDB.
  bool log_bin = false;
  std::string binlog_format;
  bool gtids = false;  // gtid_mode is ON; always true on MariaDB.
  bool logs_replica_updates = false;
  bool lower_case_table_names = false;
};

// One query. Works on every supported version.
ServerSettings read_settings(Connection& connection);

// Throws ErrorKind::kServer, with the remedy, if the server writes no binlog.
void require_binlog(const Connection& connection, const ServerSettings& settings);

// The statement that lists the server's replication channels.
std::string_view replica_status_statement(ServerVersion version) noexcept;
// Throws ErrorKind::kServer if the server is applying changes as a replica and leaves them out of its binlog.
void require_complete_binlog(Connection& connection, const ServerSettings& settings);

struct BinlogFile {
  std::string name;
  std::uint64_t size = 0;
};

// Oldest first; the last one's size is the head of the log.
std::vector<BinlogFile> list_binlogs(Connection& connection);
// The file that is being written, and its size.
BinlogFile read_head(Connection& connection);
// The statement behind read_head.
std::string_view head_statement(ServerVersion version) noexcept;

}  // namespace rowtap

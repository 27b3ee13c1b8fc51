#include "mysql/server_state.h"

#include <algorithm>
#include <charconv>

#include "base/fail.h"
#include "mysql/failure.h"

namespace rowtap {
namespace {

[[noreturn]] void fail_answer(const Connection& connection, std::string_view sql) {
  fail(ErrorKind::kServer, "{}: the answer to `{}` is not a MySQL server's; connect to the server itself, not a proxy",
       connection.endpoint().to_string(), sql);
}

template <typename Number>
Number number_in(const std::optional<std::string>& cell, const Connection& connection, std::string_view sql) {
  Number value = 0;
  if (!cell || std::from_chars(cell->data(), cell->data() + cell->size(), value).ec != std::errc{}) {
    fail_answer(connection, sql);
  }
  return value;
}

std::vector<BinlogFile> query_files(Connection& connection, std::string_view sql) {
  std::vector<BinlogFile> files;
  for (const Connection::Row& row : connection.query(sql)) {
    if (row.size() < 2) fail_answer(connection, sql);
    files.push_back({row[0].value_or(""), number_in<std::uint64_t>(row[1], connection, sql)});
  }
  if (files.empty()) fail_without_binlog(connection.endpoint());
  return files;
}

bool is_applying_as_replica(Connection& connection) {
  // MariaDB shows its channels only with one more privilege.
  if (connection.version().is_mariadb()) {
    return !connection.query("SHOW GLOBAL STATUS WHERE variable_name = 'Slaves_running' AND value > 0").empty();
  }
  constexpr std::size_t kSqlThreadRuns = 11;
  return std::ranges::any_of(
      connection.query(replica_status_statement(connection.version())),
      [](const Connection::Row& row) { return row.size() > kSqlThreadRuns && row[kSqlThreadRuns] == "Yes"; });
}

}  // namespace

ServerSettings read_settings(Connection& connection) {
  const ServerVersion version = connection.version();
  const std::string_view identity = version.is_mariadb()           ? "'', 'ON'"
                                    : version.is_mysql_from(50609) ? "@@server_uuid, @@global.gtid_mode"
                                                                   : "'', 'OFF'";
  const std::string sql = fmt::format(
      "SELECT @@global.server_id, {}, @@log_bin, @@global.binlog_format, @@log_{}_updates, @@lower_case_table_names",
      identity, version.is_mysql_from(80026) ? "replica" : "slave");
  const std::vector<Connection::Row> rows = connection.query(sql);
  if (rows.size() != 1 || rows[0].size() != 7) fail_answer(connection, sql);
  const Connection::Row& row = rows[0];
  return {.server_id = number_in<std::uint32_t>(row[0], connection, sql),
          .server_uuid = row[1].value_or(""),
          .log_bin = row[3] == "1",
          .binlog_format = row[4].value_or(""),
          .gtids = row[2] == "ON",
          .logs_replica_updates = row[5] == "1",
          .lower_case_table_names = row[6] != "0"};
}

void require_binlog(const Connection& connection, const ServerSettings& settings) {
  if (!settings.log_bin) fail_without_binlog(connection.endpoint());
}

std::string_view replica_status_statement(ServerVersion version) noexcept {
  if (version.is_mariadb()) return "SHOW ALL SLAVES STATUS";
  return version.is_mysql_from(80022) ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS";
}

void require_complete_binlog(Connection& connection, const ServerSettings& settings) {
  if (settings.logs_replica_updates || !is_applying_as_replica(connection)) return;
  fail(ErrorKind::kServer,
       "{}: this replica leaves the changes that it replicates out of its binlog; start it with log_slave_updates=ON, "
       "or read its source",
       connection.endpoint().to_string());
}

std::vector<BinlogFile> list_binlogs(Connection& connection) { return query_files(connection, "SHOW BINARY LOGS"); }

BinlogFile read_head(Connection& connection) {
  return query_files(connection, head_statement(connection.version())).front();
}

std::string_view head_statement(ServerVersion version) noexcept {
  return version.is_mysql_from(80200) ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS";
}

}  // namespace rowtap

#include "mysql/connection.h"

#include <mysql.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/fail.h"
#include "base/resolver.h"
#include "base/words.h"
#include "mysql/client.h"
#include "mysql/failure.h"

namespace rowtap {
namespace {

// libmariadb's own complaint names neither the option nor the file.
void require_readable(std::string_view option, const std::string& path) {
  if (!path.empty() && ::access(path.c_str(), R_OK) != 0) {
    fail(ErrorKind::kIo, "{}: can't read this {} file: {}; check the path and its permissions", path, option,
         std::strerror(errno));
  }
}

SslMode checked_ssl_mode(const ServerAddress& address, const Endpoint& endpoint) {
  const SslMode mode = address.ssl_mode;
  // As in the mysql client: a Unix socket is private already.
  const bool needless = mode == SslMode::kPreferred && !endpoint.socket.empty() && address.ssl_cert.empty();
  if (mode == SslMode::kDisabled || needless) return SslMode::kDisabled;
  if (mode == SslMode::kVerifyCa && address.ssl_ca.empty()) {
    fail(ErrorKind::kUsage,
         "ssl-mode=verify-ca needs ssl-ca=FILE; to trust the system's authorities, use ssl-mode=verify-identity");
  }
  if (mode >= SslMode::kVerifyCa) require_readable("ssl-ca", address.ssl_ca);
  require_readable("ssl-cert", address.ssl_cert);
  require_readable("ssl-key", address.ssl_key);
  return mode;
}

// The server's defaults, or its init_connect, may have set any of these otherwise. A day's net_write_timeout keeps
// the server from dropping us while a slow consumer holds up the reading.
std::string session_setup(ServerVersion version) {
  std::string sql =
      "SET NAMES utf8mb4, SESSION sql_mode = '', autocommit = 1, sql_select_limit = 18446744073709551615, "
      "sql_big_selects = 1, sql_quote_show_create = 1, net_write_timeout = 86400, wait_timeout = 86400";
  if (version.is_mysql_from(50708)) sql += ", max_execution_time = 0";
  if (version.is_mariadb_from(100101)) sql += ", max_statement_time = 0";
  return sql;
}

std::string quoted_account_part(std::string_view text) {
  return text.find_first_of("'\\") == std::string_view::npos ? fmt::format("'{}'", text) : quoted_name(text);
}

// Frees a streamed result, which reads its remaining rows unless the connection is broken first.
struct ResultCloser {
  Client* client;

  void operator()(MYSQL_RES* result) const noexcept {
    const Client::Call call(*client);
    if (mysql_eof(result) == 0) client->abandon();
    mysql_free_result(result);
  }
};

}  // namespace

Connection::Connection(const ServerAddress& address, const Endpoint& endpoint, const StopSignal& stop)
    : endpoint_(endpoint), timeout_(address.timeout), stop_(&stop) {
  log_in(address);
  if (address.ssl_mode >= SslMode::kRequired && tls_version().empty()) {
    fail(ErrorKind::kAccess, "{}: libmariadb connected without TLS, which ssl-mode demands", endpoint_.to_string());
  }
  version_ = ServerVersion::parse(mysql_get_server_info(client_->handle()));
  query(session_setup(version_));
}

Connection::Connection(Connection&& other) noexcept = default;
Connection& Connection::operator=(Connection&& other) noexcept = default;
Connection::~Connection() = default;

void Connection::log_in(const ServerAddress& address) {
  stop_->throw_if_raised();
  const SslMode mode = checked_ssl_mode(address, endpoint_);
  const auto deadline = Client::Clock::now() + timeout_;
  std::vector<std::string> hosts{"localhost"};
  if (endpoint_.socket.empty()) {
    hosts = resolve_host(endpoint_, timeout_, *stop_);
    if (mode == SslMode::kVerifyIdentity) hosts = {endpoint_.host};  // The certificate is held against this name.
  }
  Failure failure;
  const auto attempt = [&](const std::string& host, SslMode with) {
    client_ = std::make_unique<Client>(timeout_, *stop_);
    if (client_->log_in(address, endpoint_, host, with, deadline)) return true;
    failure = client_->failure();
    return false;
  };
  for (const std::string& host : hosts) {
    if (attempt(host, mode)) return;
    // MySQL before 5.7.28 offers TLS, but only in versions that OpenSSL 3 refuses.
    if (mode == SslMode::kPreferred && failure.is_tls_mismatch() && attempt(host, SslMode::kDisabled)) return;
    if (!failure.is_unreachable()) break;
  }
  fail_login(endpoint_, address, failure);
}

std::optional<Failure> Connection::try_query(std::string_view sql, const std::function<void(Cells)>& visit) {
  stop_->throw_if_raised();
  MYSQL* handle = client_->handle();
  const Client::Call call(*client_);
  if (mysql_real_query(handle, sql.data(), sql.size()) != 0) return client_->failure();
  if (mysql_field_count(handle) == 0) return {};
  const std::unique_ptr<MYSQL_RES, ResultCloser> result(mysql_use_result(handle), {client_.get()});
  if (!result) return client_->failure();
  std::vector<std::optional<std::string_view>> cells(mysql_num_fields(result.get()));
  while (MYSQL_ROW row = mysql_fetch_row(result.get())) {
    const unsigned long* sizes = mysql_fetch_lengths(result.get());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      cells[i] = row[i] == nullptr ? std::nullopt : std::optional(std::string_view(row[i], sizes[i]));
    }
    visit(cells);
    stop_->throw_if_raised();
  }
  if (mysql_errno(handle) != 0) return client_->failure();
  return {};
}

void Connection::for_each_row(std::string_view sql, const std::function<void(Cells)>& visit) {
  const std::optional<Failure> failure = try_query(sql, visit);
  if (!failure) return;
  if (failure->is_missing_privilege()) fail_without(privilege_for(sql));
  fail_request(endpoint_, *failure);
}

std::vector<Connection::Row> Connection::query(std::string_view sql) {
  std::vector<Row> rows;
  for_each_row(sql, [&](Cells cells) { rows.emplace_back(cells.begin(), cells.end()); });
  return rows;
}

std::string Connection::tls_version() const {
  const char* version = "";
  if (mysql_get_ssl_cipher(client_->handle()) != nullptr) {
    mariadb_get_infov(client_->handle(), MARIADB_CONNECTION_TLS_VERSION, static_cast<void*>(&version));
  }
  return version;
}

std::string Connection::account() {
  std::string name;
  const auto failure = try_query("SELECT CURRENT_USER()", [&](Cells cells) { name = cells[0].value_or(""); });
  if (failure) fail_request(endpoint_, *failure);
  const std::size_t at = name.rfind('@');
  return printable(quoted_account_part(name.substr(0, at)) + '@' + quoted_account_part(name.substr(at + 1)));
}

std::string Connection::grant_statement(std::string_view privileges) {
  return fmt::format("GRANT {} ON *.* TO {}", privileges, account());
}

std::string_view Connection::monitor_privilege() const noexcept {
  return version_.is_mariadb_from(100502) ? "BINLOG MONITOR" : "REPLICATION CLIENT";
}

// The server's own message may be in any language, or missing.
std::string_view Connection::privilege_for(std::string_view sql) const {
  if (sql.starts_with("SHOW BINLOG EVENTS") && !version_.is_mariadb_from(100502)) return "REPLICATION SLAVE";
  return sql.starts_with("SHOW BIN") || sql.ends_with(" STATUS") ? monitor_privilege() : "SELECT";
}

void Connection::fail_without(std::string_view privilege) {
  fail(ErrorKind::kAccess, "{}: access denied: the account lacks the {} privilege; run {}", endpoint_.to_string(),
       privilege, grant_statement(privilege));
}

}  // namespace rowtap

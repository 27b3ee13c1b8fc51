#include "rowtap/check.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/words.h"
#include "mysql/binlog_dump.h"
#include "mysql/check/settings.h"
#include "mysql/check/tables.h"
#include "mysql/check/variables.h"
#include "mysql/server_state.h"
#include "rowtap/error.h"

namespace rowtap {
namespace {

// No server has a database or a binlog of this name.
constexpr std::string_view kUnusedName = "rowtap check 6f1d0c";

// Servers look at privileges first, so any other refusal shows that they were enough.
template <typename Attempt>
bool is_allowed(const Attempt& attempt) {
  try {
    attempt();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kConnection) throw;
    return error.kind() != ErrorKind::kAccess;
  }
  return true;
}

class ServerCheck {
 public:
  ServerCheck(const ServerAddress& address, const Endpoint& endpoint, const TableFilter& filter)
      : address_(address),
        connection_(address, endpoint, never_),
        variables_(connection_),
        filter_(variables_.number("lower_case_table_names") != 0 ? filter.ignoring_case() : filter),
        tables_(list_tables(connection_, filter_)) {}

  void run(std::vector<Finding>& findings) {
    findings.push_back(check_version(variables_));
    findings.push_back(check_tls());
    findings.push_back(check_privileges());
    std::ranges::move(check_binlog_settings(variables_, address_.endpoints.size() > 1), std::back_inserter(findings));
    if (head_) findings.push_back(check_binlog_filters(*head_));
    findings.push_back(check_replica());
    findings.push_back(check_table_count());
    findings.push_back(check_primary_keys(connection_, tables_));
    findings.push_back(check_foreign_keys(connection_, variables_, tables_));
  }

 private:
  [[nodiscard]] Finding check_tls() const {
    const std::string version = connection_.tls_version();
    if (!version.empty()) {
      const bool checked = address_.ssl_mode >= SslMode::kVerifyCa;
      return {Verdict::kOk, "tls", version + (checked ? ", certificate checked" : ", certificate not checked")};
    }
    if (!connection_.endpoint().socket.empty()) return {Verdict::kOk, "tls", "not needed on a Unix socket"};
    Finding finding{Verdict::kWarning, "tls", "rows travel in the clear; "};
    if (address_.ssl_mode == SslMode::kDisabled) {
      finding.message += "use ssl-mode=required";
    } else if (variables_.text("have_ssl") == "YES") {
      finding.message += "the server's TLS is too old or too weak: upgrade it";
    } else {
      finding.message += "give the server a certificate";
      finding.config_lines = {"ssl_cert = server-cert.pem", "ssl_key = server-key.pem"};
    }
    return finding;
  }

  bool can_list_binlogs() {
    return is_allowed([this] {
      const std::vector<Connection::Row> rows = connection_.query(head_statement(connection_.version()));
      if (!rows.empty() && rows[0].size() >= 4) head_ = rows[0];
    });
  }

  // Server id 0 evicts no replica.
  bool can_replicate() {
    DumpRequest request{.file = head_ ? head_->front().value_or("") : std::string(kUnusedName), .follow = false};
    return is_allowed([&] {
      BinlogDump dump(Connection(address_, connection_.endpoint(), never_), request);
      dump.next(address_.timeout * 2);
    });
  }

  bool can_select(const ListedTable& table) {
    return is_allowed([&] { connection_.query(fmt::format("SELECT * FROM {} LIMIT 0", table.quoted())); });
  }

  // Tables on which the account has no privilege at all are invisible, so short of a global grant it is enough only
  // where the filter names databases and all that is visible there can be read.
  Verdict check_select() {
    if (can_select({std::string(kUnusedName), "t"})) return Verdict::kOk;
    if (tables_.empty() || !std::ranges::all_of(tables_, [this](const auto& table) { return can_select(table); })) {
      return variables_.text("binlog_row_metadata") == "FULL" ? Verdict::kWarning : Verdict::kFailure;
    }
    return filter_.wants_database(kUnusedName) ? Verdict::kWarning : Verdict::kOk;
  }

  // Trying them covers roles and proxy users, which SHOW GRANTS doesn't spell out.
  Finding check_privileges() {
    std::vector<std::string> missing;
    if (!can_list_binlogs()) missing.emplace_back(connection_.monitor_privilege());
    if (!can_replicate()) missing.emplace_back("REPLICATION SLAVE");
    const Verdict select = check_select();
    Finding finding{missing.empty() ? select : Verdict::kFailure, "privileges", connection_.account()};
    if (select != Verdict::kOk) missing.emplace_back("SELECT");
    if (missing.empty()) {
      finding.message += " has what capture needs";
      return finding;
    }
    finding.message += " lacks " + first_few(missing);
    if (select != Verdict::kOk) finding.message += "; tables that it can't read have no known columns";
    finding.statements = {connection_.grant_statement(first_few(missing))};
    return finding;
  }

  [[nodiscard]] Finding check_binlog_filters(const Connection::Row& head) const {
    const std::string only = head[2].value_or("");
    const std::string ignored = head[3].value_or("");
    if (only.empty() && ignored.empty()) return {Verdict::kOk, "binlog_filters", "every database is logged"};
    // Where there is a binlog-do-db, the server disregards binlog-ignore-db.
    const std::string option = only.empty() ? "binlog-ignore-db" : "binlog-do-db";
    const std::vector<std::string_view> listed = split_at(',', only.empty() ? ignored : only);
    const auto is_logged = [&](const ListedTable& table) {
      return (std::ranges::find(listed, table.database) != listed.end()) != only.empty();
    };
    std::vector<std::string> unlogged;
    for (const ListedTable& table : tables_) {
      if (!is_logged(table) && (unlogged.empty() || unlogged.back() != table.database))
        unlogged.push_back(table.database);
    }
    if (unlogged.empty()) return {Verdict::kOk, "binlog_filters", option + " leaves out no wanted table"};
    return {
        std::ranges::any_of(tables_, is_logged) ? Verdict::kWarning : Verdict::kFailure, "binlog_filters",
        fmt::format("changes in {} are not logged; remove {} from my.cnf and restart", first_few(unlogged), option)};
  }

  // MariaDB wants a privilege of its own for the replica's status, but shows anyone whether one is running.
  bool is_replica() {
    const std::string_view status = replica_status_statement(connection_.version());
    bool replica = false;
    if (is_allowed([&] { replica = !connection_.query(status).empty(); })) return replica;
    return !connection_.query("SHOW GLOBAL STATUS WHERE variable_name = 'Slaves_running' AND value > 0").empty();
  }

  Finding check_replica() {
    const std::string name = variables_.has("log_replica_updates") ? "log_replica_updates" : "log_slave_updates";
    if (variables_.text(name) == "ON") return {Verdict::kOk, "replica", "whatever it replicates is logged"};
    if (!is_replica()) return {Verdict::kOk, "replica", "it does not replicate from another server"};
    return {.verdict = Verdict::kFailure,
            .topic = "replica",
            .message = "this replica leaves the changes that it replicates out of its binlog",
            .config_lines = {name + " = ON"}};
  }

  [[nodiscard]] Finding check_table_count() const {
    if (tables_.empty() && !filter_.wants_database(kUnusedName)) {
      return {Verdict::kWarning, "tables", "none matches; check --include and --exclude"};
    }
    return {Verdict::kOk, "tables", fmt::format("{} to capture", tables_.size())};
  }

  const ServerAddress& address_;
  StopSignal never_;
  Connection connection_;
  Variables variables_;
  TableFilter filter_;
  std::set<ListedTable> tables_;
  std::optional<Connection::Row> head_;  // File, size, binlog-do-db, binlog-ignore-db.
};

// A statement with an escaped name would no longer be the right one, and a part of a fix may do harm.
void make_printable(Finding& finding) {
  finding.message = printable(finding.message);
  if (std::ranges::any_of(finding.statements, [](const std::string& sql) { return printable(sql) != sql; })) {
    finding.statements.clear();
  }
}

}  // namespace

std::vector<ServerReport> check_servers(const ServerAddress& address, const TableFilter& filter) {
  std::vector<ServerReport> reports;
  std::vector<std::size_t> down;
  for (const Endpoint& endpoint : address.endpoints) {
    std::vector<Finding> findings;
    try {
      ServerCheck(address, endpoint, filter).run(findings);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kUsage || error.kind() == ErrorKind::kIo) throw;
      if (error.kind() == ErrorKind::kConnection) down.push_back(reports.size());
      std::string message = error.what();
      if (const std::string place = endpoint.to_string() + ": "; message.starts_with(place))
        message.erase(0, place.size());
      findings.push_back({Verdict::kFailure, "connection", message});
    }
    std::ranges::for_each(findings, make_printable);
    reports.push_back({endpoint, std::move(findings)});
  }
  // Capture passes over a server that is down, as long as another answers.
  if (down.size() < reports.size()) {
    for (const std::size_t index : down) reports[index].findings.back().verdict = Verdict::kWarning;
  }
  return reports;
}

}  // namespace rowtap

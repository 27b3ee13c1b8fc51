#include "source/session.h"

#include <algorithm>
#include <charconv>

#include "base/fail.h"

namespace rowtap {
namespace {

Connection::Row only_row(Connection& connection, std::string_view sql, std::size_t cells) {
  std::vector<Connection::Row> rows = connection.query(sql);
  if (rows.size() != 1 || rows[0].size() != cells) {
    fail(ErrorKind::kServer, "{}: unexpected answer to {}; connect to the server itself, not to a proxy",
         connection.endpoint().to_string(), sql);
  }
  return std::move(rows[0]);
}

}  // namespace

bool ServerHistory::contains(const GtidSet& gtids) const {
  if (gtids.flavor() != Flavor::kMariaDb) return executed.contains(gtids);
  // A higher number from another writer proves nothing: a promoted replica goes on from wherever it had got to.
  return std::ranges::all_of(gtids.domains(), [this](const auto& entry) {
    const Gtid& wanted = entry.second;
    // A replica that was made from a backup has applied more than it has logged, and can go on only from exactly there.
    return std::ranges::count(applied, wanted) > 0 || std::ranges::any_of(last_by_writer, [&](const Gtid& last) {
             return last.domain == wanted.domain && last.server_id == wanted.server_id && last.number >= wanted.number;
           });
  });
}

Session::Session(const ServerAddress& address, const Endpoint& endpoint, const StopSignal& stop)
    : connection_(address, endpoint, stop), settings_(read_settings(connection_)) {
  require_binlog(connection_, settings_);
  require_complete_binlog(connection_, settings_);
}

Position Session::head() {
  BinlogFile file = read_head(connection_);
  return {std::move(file.name), file.size};
}

ServerHistory Session::history() {
  const Connection::Row row =
      only_row(connection_,
               flavor() == Flavor::kMariaDb ? "SELECT @@gtid_binlog_pos, @@gtid_binlog_state, @@gtid_slave_pos, ''"
                                            : "SELECT @@global.gtid_executed, '', '', @@global.gtid_purged",
               4);
  auto executed = GtidSet::parse(row[0].value_or(""));
  auto last_by_writer = parse_mariadb_gtids(row[1].value_or(""));
  auto applied = parse_mariadb_gtids(row[2].value_or(""));
  auto unlogged = GtidSet::parse(row[3].value_or(""));
  if (!executed || !last_by_writer || !applied || !unlogged) {
    fail(ErrorKind::kServer, "{}: its GTID set needs a newer rowtap", name());
  }
  for (const Gtid& gtid : *applied) {
    if (!executed->domains().contains(gtid.domain)) unlogged->add(gtid);
  }
  return {std::move(*executed), std::move(*last_by_writer), std::move(*applied), std::move(*unlogged)};
}

std::int64_t Session::clock_micros() {
  const std::string text = only_row(connection_, "SELECT UNIX_TIMESTAMP()", 1)[0].value_or("");
  std::uint32_t seconds = 0;
  std::from_chars(text.data(), text.data() + text.size(), seconds);
  return std::int64_t{seconds} * 1'000'000;
}

bool Session::is_committing() { return only_row(connection_, "SELECT @@global.gtid_owned <> ''", 1)[0] == "1"; }

Session ServerLink::connect(std::chrono::milliseconds timeout) const {
  ServerAddress timed = *address;
  timed.timeout = timeout;
  Session session(timed, endpoint, *stop);
  if (session.identity() != identity)
    fail(ErrorKind::kConnection, "{}: another server answers there now", session.name());
  return session;
}

void use_any_server(const ServerAddress& address, std::size_t count, const StopSignal& stop,
                    const std::function<void(Session)>& use) {
  if (address.endpoints.empty()) fail(ErrorKind::kUsage, "no server is named; give a URL such as mysql://user@host");
  ErrorKind kind = ErrorKind::kConnection;
  std::string problems;
  for (const Endpoint& endpoint : std::span(address.endpoints).first(std::min(count, address.endpoints.size()))) {
    try {
      return use({address, endpoint, stop});
    } catch (const Error& error) {
      if (kind == ErrorKind::kConnection) kind = error.kind();
      problems += (problems.empty() ? "" : ". ") + std::string(error.what());
    }
  }
  throw Error(kind, problems);
}

ServerLink link_to(Session& session, const ServerAddress& address, const StopSignal& stop) {
  return {&address, &stop, session.connection().endpoint(), session.identity()};
}

}  // namespace rowtap

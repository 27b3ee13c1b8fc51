#include "mysql/failure.h"

#include <errmsg.h>
#include <mysqld_error.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <initializer_list>

#include "base/fail.h"
#include "base/words.h"

namespace rowtap {
namespace {

// Not on the wire, where codes have 16 bits.
constexpr unsigned kSilence = 0x10000;

// What MariaDB says of a binlog that its index lists but that is gone.
constexpr unsigned kMariaDbFileNotFound = 29;

// MySQL's own codes, which MariaDB's header lacks or gives to others.
constexpr unsigned kMySqlMalformedGtids = 1773;
constexpr unsigned kMySqlAccountLocked = 3118;
constexpr unsigned kMySqlInsecureTransport = 3159;
constexpr unsigned kMySqlSessionKilled = 3169;
constexpr unsigned kMySqlOffline = 3032;
constexpr unsigned kMySqlIdleTooLong = 4031;

bool is_one_of(unsigned code, std::initializer_list<unsigned> codes) {
  return std::ranges::find(codes, code) != codes.end();
}

bool mentions(const Failure& failure, std::initializer_list<std::string_view> phrases) {
  const std::string text = option_spelling(failure.text);
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return text.find(phrase) != std::string::npos; });
}

std::string reason_of(const Failure& failure) {
  std::string_view text = without_blanks(failure.text);
  if (text.ends_with('.')) text.remove_suffix(1);
  return printable(text);
}

// OpenSSL and the system have many words for a connection that ended; an alert or a refusal is always one of these.
bool is_tls_refusal(const Failure& failure) {
  return failure.code == CR_SSL_CONNECTION_ERROR &&
         (failure.is_tls_mismatch() || mentions(failure, {"certificate", "alert", "ssl is required", "key", "pem",
                                                          "file", "start line", "verif", "issuer", "signature"}));
}

// Throws if trying again later may help.
void fail_if_transient(const std::string& place, const Failure& failure) {
  const std::string reason = reason_of(failure);
  if (failure.code == kSilence) {
    fail(ErrorKind::kConnection, "{}: {}; check the server and the network, or raise timeout in the URL", place,
         reason);
  }
  if (is_one_of(failure.code, {ER_CON_COUNT_ERROR, ER_TOO_MANY_USER_CONNECTIONS, ER_USER_LIMIT_REACHED,
                               ER_CANT_CREATE_THREAD, ER_OUT_OF_RESOURCES})) {
    fail(ErrorKind::kConnection,
         "{}: the server has no room for this connection: {}; close others, or raise max_connections or the account's "
         "limit",
         place, reason);
  }
  if (is_one_of(failure.code, {CR_SERVER_GONE_ERROR,
                               CR_SERVER_LOST,
                               CR_SERVER_LOST_EXTENDED,
                               CR_SSL_CONNECTION_ERROR,
                               CR_ERR_NET_READ,
                               CR_ERR_NET_WRITE,
                               CR_MALFORMED_PACKET,
                               ER_SERVER_SHUTDOWN,
                               ER_CONNECTION_KILLED,
                               ER_QUERY_INTERRUPTED,
                               ER_ABORTING_CONNECTION,
                               ER_NEW_ABORTING_CONNECTION,
                               ER_NET_READ_ERROR,
                               ER_NET_READ_INTERRUPTED,
                               ER_NET_ERROR_ON_WRITE,
                               ER_NET_WRITE_INTERRUPTED,
                               ER_NET_PACKETS_OUT_OF_ORDER,
                               kMySqlSessionKilled,
                               kMySqlOffline,
                               kMySqlIdleTooLong})) {
    fail(ErrorKind::kConnection, "{}: the connection broke: {}; check the server and the network", place, reason);
  }
}

[[noreturn]] void fail_tls(const std::string& place, const ServerAddress& address, const Failure& failure) {
  std::string_view reason = failure.text;
  if (reason.starts_with("TLS/SSL error: ")) reason.remove_prefix(15);
  if (mentions(failure, {"ssl is required"})) {
    fail(ErrorKind::kAccess,
         "{}: the server offers no TLS, which ssl-mode demands; give it ssl_cert and ssl_key, or use "
         "ssl-mode=preferred",
         place);
  }
  if (failure.is_tls_mismatch()) {
    fail(ErrorKind::kAccess,
         "{}: TLS failed: {}; the server needs TLS 1.2 or later (MySQL has it from 5.7.28), or else use "
         "ssl-mode=disabled",
         place, printable(reason));
  }
  if (mentions(failure, {"validation of ssl server certificate", "hostname"})) {
    fail(ErrorKind::kAccess,
         "{}: the server's TLS certificate is not for this host; connect by a name that it lists, or use "
         "ssl-mode=verify-ca",
         place);
  }
  const bool ours = mentions(failure, {"alert", "key"}) || address.ssl_mode < SslMode::kVerifyCa;
  fail(ErrorKind::kAccess, "{}: TLS failed: {}; {}", place, printable(reason),
       ours ? "check that ssl-cert and ssl-key are a PEM pair that the server trusts"
            : "ssl-ca must name the PEM certificate of the authority that signed the server's, which must be in date");
}

std::string_view login_remedy(const ServerAddress& address, const Failure& failure) {
  switch (failure.code) {
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
      if (address.password.value_or("").empty()) {
        return "no password was given: use --ask-password, ROWTAP_PASSWORD, an option file or the URL";
      }
      return "check the user and password, the host that the account allows, and whether it requires TLS or an "
             "ssl-cert";
    case ER_HOST_NOT_PRIVILEGED:
      return "create an account for this host";
    case ER_HOST_IS_BLOCKED:
      return "empty the server's host cache";
    case ER_MUST_CHANGE_PASSWORD:
    case ER_MUST_CHANGE_PASSWORD_LOGIN:
      return "set a new password with ALTER USER";
    case ER_ACCOUNT_HAS_BEEN_LOCKED:
    case kMySqlAccountLocked:
      return "unlock it with ALTER USER ... ACCOUNT UNLOCK";
    case kMySqlInsecureTransport:
      return "use ssl-mode=required";
    case CR_PLUGIN_NOT_ALLOWED:
    case CR_AUTH_PLUGIN_CANNOT_LOAD:
    case ER_NOT_SUPPORTED_AUTH_MODE:
      return "use an account with caching_sha2_password or mysql_native_password; a clear-text method needs "
             "ssl-mode=required or above";
    default:
      return "check the account and the server's error log";
  }
}

// One code stands for every way in which a dump can fail, so the words have to tell them apart.
[[noreturn]] void fail_dump(const Endpoint& endpoint, const Failure& failure) {
  const std::string place = endpoint.to_string();
  const std::string reason = reason_of(failure);
  if (failure.code == ER_SLAVE_SAME_ID || mentions(failure, {"with the same server-uuid/server-id"})) {
    fail(ErrorKind::kServer,
         "{}: another replica connected with the same server id and took this one's place; give each its own with "
         "--server-id",
         place);
  }
  if (mentions(failure, {"binary log is not open"})) fail_without_binlog(endpoint);
  if (mentions(failure, {"server-id was not set", "server id was not set"})) {
    fail(ErrorKind::kServer, "{}: the server has no server_id; run SET GLOBAL server_id = 1 and put it in my.cnf",
         place);
  }
  if (mentions(failure, {"gtid-mode", "anonymous transaction"})) {
    fail(ErrorKind::kPosition, "{}: the server can't send its binlog by GTID: {}; start from a FILE:OFFSET or a time",
         place, reason);
  }
  if (mentions(failure, {"my-net-write", "net-flush", "net-write", "send heartbeat", "failed to send"})) {
    fail_if_transient(place, Failure::broken(failure.text));
  }
  // Complaints about reading are in English on every server; those about GTIDs follow lc_messages, or are empty.
  if (mentions(failure, {"the first event", "magic number", "i/o error", "corrupt", "error reading", "decrypt",
                         "format-description"}) &&
      !mentions(failure, {"could not find", "could not open", "impossible position", "purged"})) {
    fail(ErrorKind::kCorrupt,
         "{}: the server can't read its binlog: {}; if the position is the start of an event, the file is damaged: "
         "check it with mysqlbinlog, and go on from the next file",
         place, reason);
  }
  fail(ErrorKind::kPosition,
       "{}: the server can't send its binlog from that position: {}; read what is missing from a backup or a replica, "
       "or accept the loss and start from what it has (SHOW BINARY LOGS) with --from earliest",
       place, reason.empty() ? "it is purged, or unknown there" : reason);
}

}  // namespace

Failure Failure::from_client(unsigned code, std::string_view text) {
  if (code == CR_SERVER_LOST) return broken("the server closed it");  // Its own words end in a stale errno.
  // When TLS is asked for, libmariadb wraps an error that comes in place of the greeting in one of its own.
  constexpr std::string_view kWrapped = "cannot be verified: ";
  if (const std::size_t at = text.find(kWrapped); code == CR_CONNECTION_ERROR && at != std::string_view::npos) {
    text.remove_prefix(at + kWrapped.size());
    std::from_chars(text.data(), text.data() + text.size(), code);
    text.remove_prefix(std::min(text.find_first_not_of("0123456789 -"), text.size()));
  } else if (code == CR_CONNECTION_ERROR && text.ends_with(')')) {  // It ends in an errno.
    int error = 0;
    std::from_chars(text.data() + text.rfind('(') + 1, text.data() + text.size(), error);
    if (error != 0) return {code, std::strerror(error)};
  }
  return {code, std::string(text)};
}

Failure Failure::silence(std::chrono::milliseconds timeout) {
  return {kSilence, fmt::format("timed out: no answer for {:g} s", static_cast<double>(timeout.count()) / 1000)};
}

Failure Failure::broken(std::string_view reason) { return {CR_SERVER_LOST, std::string(reason)}; }

bool Failure::is_unreachable() const noexcept {
  return is_one_of(code,
                   {CR_CONNECTION_ERROR, CR_CONN_HOST_ERROR, CR_UNKNOWN_HOST, CR_IPSOCK_ERROR, CR_SOCKET_CREATE_ERROR});
}

bool Failure::is_tls_mismatch() const noexcept {
  return code == CR_SSL_CONNECTION_ERROR &&
         mentions(*this, {"unsupported protocol", "wrong version number", "protocol version", "handshake failure",
                          "no protocols", "too small", "legacy", "wrong signature type", "insufficient security"});
}

bool Failure::is_missing_privilege() const noexcept {
  return is_one_of(code, {ER_SPECIFIC_ACCESS_DENIED_ERROR, ER_ACCESS_DENIED_ERROR, ER_DBACCESS_DENIED_ERROR,
                          ER_TABLEACCESS_DENIED_ERROR, ER_COLUMNACCESS_DENIED_ERROR});
}

void fail_login(const Endpoint& endpoint, const ServerAddress& address, const Failure& failure) {
  const std::string place = endpoint.to_string();
  if (is_tls_refusal(failure)) fail_tls(place, address, failure);
  // In TLS 1.3 a server turns down our certificate after the handshake, and its reset may overtake its alert.
  if (!address.ssl_cert.empty() && is_one_of(failure.code, {CR_SERVER_LOST, CR_SSL_CONNECTION_ERROR})) {
    fail(ErrorKind::kConnection,
         "{}: the connection broke during the login; check the network, and that the server trusts ssl-cert", place);
  }
  fail_if_transient(place, failure);
  if (failure.is_unreachable()) {
    fail(ErrorKind::kConnection, "{}: can't connect: {}; check that the server is running and listens there", place,
         reason_of(failure));
  }
  if (is_one_of(failure.code, {CR_VERSION_ERROR, CR_SERVER_HANDSHAKE_ERR, CR_AUTH_PLUGIN_ERR, CR_UNKNOWN_ERROR,
                               CR_NET_PACKET_TOO_LARGE, ER_HANDSHAKE_ERROR})) {
    fail(ErrorKind::kConnection, "{}: the handshake failed: {}; check that this is the server's SQL port", place,
         reason_of(failure));
  }
  fail(ErrorKind::kAccess, "{}: the login was refused: {}; {}", place, reason_of(failure),
       login_remedy(address, failure));
}

void fail_request(const Endpoint& endpoint, const Failure& failure) {
  const std::string place = endpoint.to_string();
  fail_if_transient(place, failure);
  if (failure.code == ER_NO_BINARY_LOGGING) fail_without_binlog(endpoint);
  if (is_one_of(failure.code, {ER_MASTER_FATAL_ERROR_READING_BINLOG, ER_SLAVE_SAME_ID, kMariaDbFileNotFound,
                               kMySqlMalformedGtids, ER_INCORRECT_GTID_STATE})) {
    fail_dump(endpoint, failure);
  }
  if (failure.code == ER_MUST_CHANGE_PASSWORD) fail_login(endpoint, {}, failure);
  fail(ErrorKind::kServer, "{}: the server refused a request: {} (error {}); `rowtap check` shows what capture needs",
       place, reason_of(failure), failure.code);
}

void fail_without_binlog(const Endpoint& endpoint) {
  fail(ErrorKind::kServer,
       "{}: binary logging is off; put log_bin, server_id = 1 and binlog_format = ROW under [mysqld] in my.cnf, "
       "remove skip-log-bin, and restart the server",
       endpoint.to_string());
}

}  // namespace rowtap

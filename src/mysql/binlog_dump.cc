#include "mysql/binlog_dump.h"

#include <mysql.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "base/fail.h"
#include "mysql/client.h"
#include "mysql/failure.h"

namespace rowtap {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr int kComBinlogDump = 0x12;
constexpr int kComBinlogDumpGtid = 0x1e;

constexpr unsigned kEndAtHead = 1;
constexpr unsigned kMySqlHeartbeatV2 = 2;  // The first kind has no room for an offset beyond 4 GiB.
constexpr unsigned kMariaDbAnnotations = 2;

// The first byte of a message.
constexpr std::byte kEventMarker{0x00};
constexpr std::byte kEndMarker{0xfe};
constexpr std::byte kErrorMarker{0xff};

void append_le(std::string& packet, std::uint64_t value, int width) {
  for (int i = 0; i < width; ++i) packet += static_cast<char>(value >> (8 * i));
}

// A replica states its wishes in user variables; MySQL 8.0.26 gave them second names.
std::string replica_variables(ServerVersion version, const DumpRequest& request, milliseconds timeout) {
  const std::chrono::nanoseconds heartbeat = std::clamp(timeout / 4, milliseconds(1), milliseconds(1000));
  std::string sql = fmt::format(
      "SET @master_binlog_checksum = 'CRC32', @source_binlog_checksum = 'CRC32', @master_heartbeat_period = {0}, "
      "@source_heartbeat_period = {0}",
      heartbeat.count());
  if (!version.is_mariadb()) return sql;
  sql += ", @mariadb_slave_capability = 4";  // We understand GTID events.
  if (!request.by_gtid) return sql;
  if (request.gtids.find_first_not_of("0123456789-, ") != std::string::npos) {
    fail(ErrorKind::kUsage, "a MariaDB server takes GTIDs of the form 0-1-100, not MySQL's");
  }
  // Without strict mode, a GTID that the binlog lacks would be passed over in silence.
  return sql + fmt::format(", @slave_connect_state = '{}', @slave_gtid_strict_mode = 1", request.gtids);
}

unsigned dump_flags(ServerVersion version, const DumpRequest& request) {
  // From 11.4 on, events inside a transaction carry no offset, so none may be left out of the count.
  const bool annotations = version.is_mariadb_from(request.with_annotations ? 0 : 110400);
  return (request.follow ? 0 : kEndAtHead) | (annotations ? kMariaDbAnnotations : 0) |
         (version.is_mysql_from(80028) ? kMySqlHeartbeatV2 : 0);
}

// MariaDB takes this command for GTIDs too, and then ignores the file.
std::string dump_command(unsigned flags, const DumpRequest& request) {
  std::string packet;
  append_le(packet, request.by_gtid ? 4 : request.offset, 4);
  append_le(packet, flags, 2);
  append_le(packet, request.server_id, 4);
  return request.by_gtid ? packet : packet + request.file;
}

std::string dump_gtid_command(unsigned flags, const DumpRequest& request) {
  const std::string gtids = request.gtids.empty() ? std::string(8, '\0') : request.gtids;
  std::string packet;
  append_le(packet, flags, 2);
  append_le(packet, request.server_id, 4);
  append_le(packet, request.file.size(), 4);
  packet += request.file;
  append_le(packet, request.offset, 8);
  append_le(packet, gtids.size(), 4);
  return packet + gtids;
}

// The marker, a 2-byte code, `#` and five letters of SQLSTATE, the text.
Failure read_error(Bytes message) {
  std::string_view text = as_text(message.subspan(3));
  if (text.starts_with('#') && text.size() >= 6) text.remove_prefix(6);
  return {load<std::uint16_t>(&message[1]), std::string(text)};
}

}  // namespace

BinlogDump::BinlogDump(Connection connection, const DumpRequest& request)
    : connection_(std::move(connection)), follow_(request.follow) {
  if (request.follow && request.server_id == 0) {
    fail(ErrorKind::kUsage, "a server won't let server id 0 follow its binlog; choose another with --server-id");
  }
  const ServerVersion version = connection_.version();
  connection_.query(replica_variables(version, request, connection_.timeout_));

  const bool gtid_command = request.by_gtid && !version.is_mariadb();
  const unsigned flags = dump_flags(version, request);
  const std::string packet = gtid_command ? dump_gtid_command(flags, request) : dump_command(flags, request);
  const auto command = static_cast<enum_server_command>(gtid_command ? kComBinlogDumpGtid : kComBinlogDump);
  Client& client = *connection_.client_;
  const Client::Call call(client);
  // libmariadb has read all of the last answer and is told not to read this one, so it holds back no byte from us.
  if (client.handle()->methods->db_command(client.handle(), command, packet.data(), packet.size(), 1, nullptr) != 0) {
    fail_request(connection_.endpoint(), client.failure());
  }
  socket_ = client.socket();
  tls_ = client.tls();
  if (tls_ != nullptr) SSL_set_read_ahead(tls_, 1);
}

BinlogDump::Status BinlogDump::next(milliseconds wait) {
  if (!next_message()) [[unlikely]] {
    if (ended_) return Status::kEnd;
    if (!receive(wait)) return Status::kIdle;
  }
  const Bytes message = packets_.message();
  return !message.empty() && message[0] == kEventMarker ? Status::kEvent : end_of_events();
}

bool BinlogDump::next_message() {
  try {
    return packets_.next();
  } catch (const Error& error) {
    fail_broken(error.what());
  }
}

BinlogDump::Status BinlogDump::end_of_events() {
  const Bytes message = packets_.message();
  if (message.size() >= 3 && message[0] == kErrorMarker) {
    const Failure failure = read_error(message);
    if (failure.is_missing_privilege()) connection_.fail_without("REPLICATION SLAVE");
    fail_request(connection_.endpoint(), failure);
  }
  if (message.empty() || message[0] != kEndMarker || message.size() >= 9) fail_broken("a packet is not an event");
  if (follow_) fail_broken("the server ended the stream, as it does when it shuts down");
  ended_ = true;
  return Status::kEnd;
}

// Reads until a whole message is there, or until `wait` has been spent waiting.
bool BinlogDump::receive(milliseconds wait) {
  const StopSignal& stop = *connection_.stop_;
  const milliseconds timeout = connection_.timeout_;
  Clock::duration waited{};
  for (;;) {
    stop.throw_if_raised();
    if (const std::size_t count = read_some(packets_.room()); count > 0) {
      silence_ = {};
      packets_.received(count);
      if (next_message()) return true;
      continue;
    }
    if (silence_ >= timeout) fail_request(connection_.endpoint(), Failure::silence(timeout));
    const milliseconds left = wait - std::chrono::floor<milliseconds>(waited);
    if (left.count() <= 0) return false;
    const short events = tls_ != nullptr && SSL_want_write(tls_) ? POLLOUT : POLLIN;
    const Clock::time_point start = Clock::now();
    const bool alive =
        stop.wait_for(socket_, events, std::min(left, std::chrono::ceil<milliseconds>(timeout - silence_)));
    const Clock::duration spent = Clock::now() - start;
    waited += spent;
    silence_ = alive ? Clock::duration{} : silence_ + spent;  // Even a part of a TLS record is life.
  }
}

// Returns 0 where it would have to wait.
std::size_t BinlogDump::read_some(std::span<char> into) {
  constexpr std::string_view kClosed = "the server closed it";
  if (tls_ == nullptr) {
    const ssize_t count = ::recv(socket_, into.data(), into.size(), MSG_DONTWAIT);
    if (count > 0) return static_cast<std::size_t>(count);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
    fail_broken(count == 0 ? kClosed : std::strerror(errno));
  }
  ERR_clear_error();
  errno = 0;
  std::size_t count = 0;
  const int result = SSL_read_ex(tls_, into.data(), into.size(), &count);
  if (result == 1) return count;
  const int error = SSL_get_error(tls_, result);
  if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) return 0;
  if (error == SSL_ERROR_SYSCALL && errno != 0) fail_broken(std::strerror(errno));
  const unsigned long cause = ERR_get_error();
  const char* reason = ERR_reason_error_string(cause);
  fail_broken(reason == nullptr || ERR_GET_REASON(cause) == SSL_R_UNEXPECTED_EOF_WHILE_READING ? kClosed : reason);
}

void BinlogDump::fail_broken(std::string_view reason) const {
  fail_request(connection_.endpoint(), Failure::broken(reason));
}

}  // namespace rowtap

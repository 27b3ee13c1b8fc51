#include "mysql/client.h"

#include <errmsg.h>
#include <fcntl.h>
#include <mysql.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/x509.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <mutex>
#include <new>
#include <utility>

#include "base/fail.h"

// With these two, ma_pvio.h declares the type of its TLS member.
#define HAVE_TLS
using uchar = unsigned char;  // NOLINT(readability-identifier-naming)
#include <ma_pvio.h>

// Exported for libmariadb's trace plugins, but declared in none of its installed headers.
extern "C" int ma_pvio_register_callback(my_bool add, void (*callback)(int, MYSQL*, const unsigned char*, std::size_t));

namespace rowtap {
namespace {

thread_local Client* calling_client = nullptr;

void set_socket_option(int socket, int level, int option, int value) {
  ::setsockopt(socket, level, option, &value, sizeof value);
}

// The system's default of two hours is longer than firewalls remember an idle connection.
void keep_alive(int socket) {
  set_socket_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_socket_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set_socket_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set_socket_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
}

bool is_verification_result(std::string_view text) {
  for (long result = X509_V_OK + 1; result <= X509_V_ERR_EC_KEY_EXPLICIT_PARAMS; ++result) {
    if (text.ends_with(X509_verify_cert_error_string(result))) return true;
  }
  return false;
}

}  // namespace

Client::Call::Call(Client& client) noexcept : outer_(std::exchange(calling_client, &client)) {}

Client::Call::~Call() { calling_client = outer_; }

Client::Client(std::chrono::milliseconds timeout, const StopSignal& stop) : timeout_(timeout), stop_(stop) {
  static std::once_flag once;
  std::call_once(once, [] {
    mysql_library_init(0, nullptr, nullptr);  // It also makes the process ignore SIGPIPE.
    ma_pvio_register_callback(1, traffic_hook);
  });
  handle_ = mysql_init(nullptr);
  if (handle_ == nullptr) throw std::bad_alloc();
}

Client::~Client() {
  timeout_ = {};  // The goodbye isn't worth a wait.
  const Call call(*this);
  mysql_close(handle_);
}

void Client::configure(const ServerAddress& address, const Endpoint& endpoint, SslMode mode) {
  const auto set = [this](mysql_option option, const void* value) { mysql_optionsv(handle_, option, value); };
  const auto set_path = [&](mysql_option option, const std::string& path) {
    if (!path.empty()) set(option, path.c_str());
  };
  const unsigned protocol = endpoint.socket.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
  const unsigned local_infile = 0;
  const my_bool tls = mode != SslMode::kDisabled ? 1 : 0;
  const my_bool check_name = mode == SslMode::kVerifyIdentity ? 1 : 0;
  set(MYSQL_OPT_PROTOCOL, &protocol);
  set(MYSQL_OPT_LOCAL_INFILE, &local_infile);
  set(MYSQL_SET_CHARSET_NAME, "utf8mb4");
  set(MYSQL_OPT_SSL_ENFORCE, &tls);
  set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &check_name);
  mysql_optionsv(handle_, MARIADB_OPT_IO_WAIT, wait_hook);
  mysql_optionsv(handle_, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "rowtap");
  if (mode != SslMode::kDisabled) {
    set_path(MYSQL_OPT_SSL_CERT, address.ssl_cert);
    set_path(MYSQL_OPT_SSL_KEY, address.ssl_key);
  }
  if (mode >= SslMode::kVerifyCa) set_path(MYSQL_OPT_SSL_CA, address.ssl_ca);
  // SSL_ENFORCE alone logs in without TLS where the server offers none. With a fingerprint libmariadb refuses before
  // it has sent anything, and an empty one is never compared.
  if (mode >= SslMode::kRequired) set(MARIADB_OPT_TLS_PEER_FP, "");
  // A server may ask for the bare password, which only a private channel may carry.
  const bool private_channel = mode >= SslMode::kRequired || !endpoint.socket.empty();
  const std::string methods =
      fmt::format("mysql_native_password,caching_sha2_password,sha256_password,client_ed25519{}",
                  private_channel ? ",mysql_clear_password" : "");
  set(MARIADB_OPT_RESTRICTED_AUTH, methods.c_str());
}

bool Client::log_in(const ServerAddress& address, const Endpoint& endpoint, const std::string& host, SslMode mode,
                    Clock::time_point deadline) {
  configure(address, endpoint, mode);
  login_deadline_ = deadline;
  checks_certificate_ = mode >= SslMode::kVerifyCa;
  ERR_clear_error();
  const Call call(*this);
  // A null password would make libmariadb look in the environment.
  const bool done =
      mysql_real_connect(handle_, host.c_str(), address.user.c_str(), address.password.value_or("").c_str(), nullptr,
                         endpoint.port, endpoint.socket.empty() ? nullptr : endpoint.socket.c_str(), 0) != nullptr;
  login_deadline_.reset();
  return done;
}

// Returns 1 when the socket is ready; else 0, which fails the call.
int Client::wait_hook(int socket, char reading, int /*timeout*/) noexcept {
  Client& client = *calling_client;
  const auto limit = client.login_deadline_
                         ? std::chrono::ceil<std::chrono::milliseconds>(*client.login_deadline_ - Clock::now())
                         : client.timeout_;
  try {
    client.timed_out_ = !client.stop_.wait_for(socket, reading != 0 ? POLLIN : POLLOUT, limit);
  } catch (...) {  // Nothing may unwind through C; failure() looks at the signal.
    client.timed_out_ = true;
  }
  if (!client.timed_out_ && reading == 0 && !client.greeted_) {
    // libmariadb would report the EINPROGRESS of the first attempt, not how it ended.
    socklen_t size = sizeof client.connect_error_;
    ::getsockopt(socket, SOL_SOCKET, SO_ERROR, &client.connect_error_, &size);
    if (client.connect_error_ != 0) return 0;
  }
  return client.timed_out_ ? 0 : 1;
}

// Our first write is the only moment between the greeting and the TLS handshake at which libmariadb calls out.
void Client::traffic_hook(int writing, MYSQL* handle, const unsigned char* /*bytes*/, std::size_t /*size*/) noexcept {
  Client* client = calling_client;
  if (writing == 0 || client == nullptr || client->handle_ != handle || client->greeted_) return;
  client->greeted_ = true;
  // caching_sha2_password sends the bare password if TLS was asked for, whether or not the server had it.
  if ((handle->server_capabilities & CLIENT_SSL) == 0) handle->options.use_ssl = 0;
  // On a blocking socket OpenSSL would wait by itself, deaf to the timeout and the signal.
  const int socket = client->socket();
  ::fcntl(socket, F_SETFL, ::fcntl(socket, F_GETFL) | O_NONBLOCK);
  ::fcntl(socket, F_SETFD, FD_CLOEXEC);
  keep_alive(socket);
}

Failure Client::failure() const {
  stop_.throw_if_raised();
  if (timed_out_) return Failure::silence(timeout_);
  if (connect_error_ != 0) return {CR_CONNECTION_ERROR, std::strerror(connect_error_)};
  // However a handshake fails, libmariadb blames the server's certificate, even one that it was not asked to check.
  if (!checks_certificate_ && is_verification_result(mysql_error(handle_))) {
    const char* reason = ERR_reason_error_string(ERR_peek_error());
    return {CR_SSL_CONNECTION_ERROR, reason != nullptr ? reason : "the server closed it"};
  }
  return Failure::from_client(mysql_errno(handle_), mysql_error(handle_));
}

void Client::abandon() const noexcept { ::shutdown(socket(), SHUT_RDWR); }

int Client::socket() const noexcept { return mysql_get_socket(handle_); }

ssl_st* Client::tls() const {
  if (mysql_get_ssl_cipher(handle_) == nullptr) return nullptr;
  const char* library = "";
  mariadb_get_infov(handle_, MARIADB_TLS_LIBRARY, static_cast<void*>(&library));
  if (!std::string_view(library).starts_with("OpenSSL")) {
    fail(ErrorKind::kUnsupported, "libmariadb is built with {}; rowtap needs one that is built with OpenSSL", library);
  }
  return static_cast<ssl_st*>(handle_->net.pvio->ctls->ssl);
}

}  // namespace rowtap

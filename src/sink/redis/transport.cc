#include "sink/redis/transport.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/fail.h"
#include "base/resolver.h"
#include "base/words.h"

namespace rowtap::redis {
namespace {

// OpenSSL counts in ints.
constexpr std::size_t kMostBytesAtOnce = std::size_t{1} << 30;

using TlsContext = std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)>;

std::string tls_problem() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  const char* reason = ERR_SYSTEM_ERROR(code) ? std::strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
  return reason == nullptr ? "no reason is given" : reason;
}

// The files are read for each connection, so that renewed certificates need no restart.
TlsContext make_tls_context(const Address& address) {
  const auto require = [](int result, std::string_view what, const std::string& path) {
    if (result != 1) fail(ErrorKind::kAccess, "Redis's {} {} can't be used: {}", what, path, tls_problem());
  };
  ERR_clear_error();
  TlsContext context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  if (!context) fail(ErrorKind::kIo, "can't set up TLS: {}", tls_problem());
  SSL_CTX* const raw = context.get();
  SSL_CTX_set_min_proto_version(raw, TLS1_2_VERSION);
  SSL_CTX_set_options(raw, SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(raw, SSL_MODE_ENABLE_PARTIAL_WRITE);
  // OpenSSL would ask the terminal for the passphrase of a key.
  SSL_CTX_set_default_passwd_cb(raw, [](char*, int, int, void*) { return 0; });
  if (address.ssl_mode != SslMode::kRequired) {
    SSL_CTX_set_verify(raw, SSL_VERIFY_PEER, nullptr);
    const std::string& ca = address.ssl_ca;
    require(ca.empty() ? SSL_CTX_set_default_verify_paths(raw) : SSL_CTX_load_verify_file(raw, ca.c_str()), "ssl-ca",
            ca);
  }
  if (!address.ssl_cert.empty()) {
    const std::string& key = address.ssl_key.empty() ? address.ssl_cert : address.ssl_key;
    require(SSL_CTX_use_certificate_chain_file(raw, address.ssl_cert.c_str()), "ssl-cert", address.ssl_cert);
    require(SSL_CTX_use_PrivateKey_file(raw, key.c_str(), SSL_FILETYPE_PEM), "ssl-key", key);
  }
  return context;
}

}  // namespace

void Transport::Socket::reset(int other) noexcept {
  if (descriptor >= 0) ::close(descriptor);
  descriptor = other;
}

void Transport::FreeTls::operator()(ssl_st* tls) const noexcept { SSL_free(tls); }

Transport::Transport(const Endpoint& endpoint, const Address& address, const StopSignal& stop)
    : name_("Redis at " + printable(endpoint.to_string())), timeout_(address.timeout), stop_(&stop) {
  int error = 0;
  for (const std::string& host : resolve_host(endpoint, timeout_, stop)) {
    error = connect_to(host, endpoint.port);
    if (error == 0) break;
  }
  if (error != 0) {
    fail(ErrorKind::kConnection, "{}: can't connect: {}; check that it runs and listens there", name_,
         std::strerror(error));
  }
  const int yes = 1;
  ::setsockopt(socket_.descriptor, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  if (address.ssl_mode != SslMode::kDisabled) start_tls(endpoint.host, address);
}

int Transport::connect_to(const std::string& numeric_host, std::uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(numeric_host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) return EINVAL;
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner(found, ::freeaddrinfo);

  socket_.reset(-1);
  socket_.reset(::socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (socket_.descriptor < 0) return errno;
  if (::connect(socket_.descriptor, found->ai_addr, found->ai_addrlen) != 0 && errno != EINPROGRESS) return errno;
  if (!stop_->wait_for(socket_.descriptor, POLLOUT, timeout_)) return ETIMEDOUT;
  int error = 0;
  socklen_t size = sizeof error;
  return ::getsockopt(socket_.descriptor, SOL_SOCKET, SO_ERROR, &error, &size) == 0 ? error : errno;
}

void Transport::start_tls(const std::string& host, const Address& address) {
  tls_.reset(SSL_new(make_tls_context(address).get()));
  SSL* const tls = tls_.get();
  bool ready = tls != nullptr && SSL_set_fd(tls, socket_.descriptor) == 1;
  // It takes a numeric address too.
  if (ready && address.ssl_mode == SslMode::kVerifyIdentity) ready = SSL_set1_host(tls, host.c_str()) == 1;
  if (!ready) fail(ErrorKind::kIo, "{}: can't set up TLS: {}", name_, tls_problem());
  const bool is_name =
      host.find(':') == std::string::npos && host.find_first_not_of("0123456789.") != std::string::npos;
  if (is_name) SSL_set_tlsext_host_name(tls, host.c_str());
  for (int result = 0; ERR_clear_error(), (result = SSL_connect(tls)) != 1;) recover(result, POLLIN);
}

void Transport::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t size = std::min(bytes.size(), kMostBytesAtOnce);
    const long written = tls_ ? (ERR_clear_error(), SSL_write(tls_.get(), bytes.data(), static_cast<int>(size)))
                              : ::send(socket_.descriptor, bytes.data(), size, MSG_NOSIGNAL);
    if (written > 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else {
      recover(written, POLLOUT);
    }
  }
}

std::size_t Transport::read(std::span<char> into) {
  const std::size_t size = std::min(into.size(), kMostBytesAtOnce);
  for (;;) {
    const long count = tls_ ? (ERR_clear_error(), SSL_read(tls_.get(), into.data(), static_cast<int>(size)))
                            : ::recv(socket_.descriptor, into.data(), size, 0);
    if (count > 0) {
      has_read_ = true;
      return static_cast<std::size_t>(count);
    }
    recover(count, POLLIN);
  }
}

void Transport::recover(long result, short events) {
  int error = result == 0 ? 0 : errno;
  if (tls_) {
    const int state = SSL_get_error(tls_.get(), static_cast<int>(result));
    if (state == SSL_ERROR_WANT_READ || state == SSL_ERROR_WANT_WRITE) {
      events = state == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
      error = EAGAIN;
    } else if (state == SSL_ERROR_SSL) {
      const long verdict = SSL_get_verify_result(tls_.get());
      if (verdict != X509_V_OK && SSL_get_verify_mode(tls_.get()) != SSL_VERIFY_NONE) {
        fail(ErrorKind::kAccess, "{}: its certificate is not trusted: {}; check the host's name, ssl-ca and ssl-mode",
             name_, X509_verify_cert_error_string(verdict));
      }
      fail(ErrorKind::kAccess, "{}: TLS failed: {}; check the port, ssl-cert and ssl-key", name_, tls_problem());
    } else if (state != SSL_ERROR_SYSCALL) {
      error = 0;
    }
  }
  std::string_view advice;
  if (!has_read_)
    advice = tls_ ? "; check that the port has TLS, and whether it needs ssl-cert" : "; if it has TLS, use rediss://";
  if (error != EAGAIN && error != EINTR) {
    fail(ErrorKind::kConnection, "{}: the connection was lost: {}{}", name_,
         error == 0 ? "the server closed it" : std::strerror(error), advice);
  }
  if (!stop_->wait_for(socket_.descriptor, events, timeout_)) {
    fail(ErrorKind::kConnection, "{}: no answer within the timeout of {} ms{}", name_, timeout_.count(), advice);
  }
}

}  // namespace rowtap::redis

#include "admin/http.h"

#include <httplib.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <future>
#include <list>
#include <optional>
#include <thread>

#include "admin/log.h"
#include "base/fail.h"
#include "base/stop_signal.h"
#include "base/words.h"

// cpp-httplib parses and writes the messages. Its own connections are not used for serving: they put no bound on a
// request's headers or its whole time, poll while idle, and hold up a shutdown.

namespace rowtap {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t kMostConnections = 32;
constexpr std::size_t kMostBodyBytes = std::size_t{128} << 10;
constexpr std::size_t kMostRequestBytes = kMostBodyBytes + (std::size_t{32} << 10);
constexpr std::size_t kMostPathBytes = 1024;
// For a whole request, and again for its reply.
constexpr auto kClientTime = 5s;

class Connection final : public httplib::Stream {
 public:
  Connection(File socket, const StopSignal& stop) noexcept : socket_(std::move(socket)), stop_(stop) {}

  [[nodiscard]] bool is_readable() const override { return true; }
  [[nodiscard]] bool is_writable() const override { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  // The library asks only to refuse numbers that are too large for select().
  [[nodiscard]] socket_t socket() const override { return INVALID_SOCKET; }

  ssize_t read(char* into, std::size_t size) override {
    while (unread_.empty()) {
      if (bytes_read_ >= kMostRequestBytes || !wait_for(POLLIN)) return -1;
      const ssize_t count = ::recv(socket_.descriptor(), buffer_.data(), buffer_.size(), 0);
      if (count < 0 && (errno == EAGAIN || errno == EINTR)) continue;
      if (count <= 0) return count;
      unread_ = {buffer_.data(), static_cast<std::size_t>(count)};
      bytes_read_ += unread_.size();
    }
    const std::size_t count = unread_.copy(into, size);
    unread_.remove_prefix(count);
    return static_cast<ssize_t>(count);
  }

  ssize_t write(const char* bytes, std::size_t size) override {
    for (;;) {
      const ssize_t count = ::send(socket_.descriptor(), bytes, size, MSG_NOSIGNAL);
      if (count >= 0 || (errno != EAGAIN && errno != EINTR)) return count;
      if (!wait_for(POLLOUT)) return -1;
    }
  }

  void restart_clock() noexcept { deadline_ = Clock::now() + kClientTime; }

  // Closing with a request partly unread would reset the connection, and the client might never see the reply.
  void finish() {
    ::shutdown(socket_.descriptor(), SHUT_WR);
    deadline_ = std::min(deadline_, Clock::now() + 1s);
    bytes_read_ = 0;
    for (char byte = 0; read(&byte, 1) > 0;) unread_ = {};
  }

 private:
  [[nodiscard]] bool wait_for(short events) const {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline_ - Clock::now());
    try {
      return left > 0ms && stop_.wait_for(socket_.descriptor(), events, left);
    } catch (const Stopped&) {
      return false;
    }
  }

  File socket_;
  const StopSignal& stop_;
  Clock::time_point deadline_ = Clock::now() + kClientTime;
  std::array<char, 4096> buffer_{};
  std::string_view unread_;
  std::size_t bytes_read_ = 0;
};

// Nothing if the body can be read.
std::optional<int> refusal_of(const httplib::Request& request) {
  if (request.path.size() > kMostPathBytes) return 414;
  if (request.has_header("Transfer-Encoding")) return 411;
  if (request.has_header("Content-Encoding") || request.is_multipart_form_data()) return 415;
  if (request.get_header_value<std::uint64_t>("Content-Length") > kMostBodyBytes) return 413;
  return {};
}

HttpRequest request_from(const httplib::Request& request, Connection& connection) {
  HttpRequest taken{request.method, request.path, {request.params.begin(), request.params.end()}};
  constexpr std::string_view kBearer = "bearer ";
  const std::string authorization = request.get_header_value("Authorization");
  if (option_spelling(authorization).starts_with(kBearer)) {
    taken.token = without_blanks(std::string_view(authorization).substr(kBearer.size()));
  }
  taken.body.resize(request.get_header_value<std::uint64_t>("Content-Length"));
  for (std::size_t done = 0; done < taken.body.size();) {
    const ssize_t count = connection.read(taken.body.data() + done, taken.body.size() - done);
    if (count <= 0) fail(ErrorKind::kConnection, "the request's body is cut short");
    done += static_cast<std::size_t>(count);
  }
  return taken;
}

// One request and its reply.
class Exchange final : httplib::Server {
 public:
  Exchange(File socket, const StopSignal& stop, const HttpServer::Handler& handler)
      : connection_(std::move(socket), stop), handler_(handler) {}

  void run() {
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      answer(request, response);
      connection_.restart_clock();
      return HandlerResponse::Handled;
    });
    bool is_closed = false;
    process_request(connection_, true, is_closed, [](httplib::Request& request) {
      request.ranges.clear();
      request.headers.erase("Accept-Encoding");  // The library's Brotli takes seconds for a large reply.
    });
    connection_.finish();
  }

 private:
  void answer(const httplib::Request& request, httplib::Response& response) {
    if (const std::optional<int> status = refusal_of(request)) {
      response.status = *status;
      return;
    }
    HttpRequest taken;
    try {
      taken = request_from(request, connection_);
    } catch (const Error&) {
      response.status = 400;
      return;
    }
    const HttpReply reply = handler_(taken);
    response.status = reply.status;
    response.headers.insert(reply.headers.begin(), reply.headers.end());
    response.set_content(reply.body, reply.content_type);
  }

  Connection connection_;
  const HttpServer::Handler& handler_;
};

HttpReply call(httplib::Client& client, const std::string& name, const std::string& prefix,
               const HttpRequest& request) {
  client.set_connection_timeout(10s);
  // A command is answered once it is done, and a rewind may search the server's logs.
  client.set_read_timeout(request.method == "GET" ? 30s : 600s);
  if (!request.token.empty()) client.set_bearer_token_auth(request.token);
  const std::string path = prefix + request.path;
  const httplib::Result result =
      request.method == "GET" ? client.Get(path) : client.Post(path, request.body, "application/json");
  if (result) return {result->status, result->get_header_value("Content-Type"), result->body};
  switch (result.error()) {
    case httplib::Error::Connection:
    case httplib::Error::ConnectionTimeout:
      fail(ErrorKind::kConnection, "can't connect to {}; check that the service runs and listens there", name);
    case httplib::Error::SSLConnection:
    case httplib::Error::SSLLoadingCerts:
    case httplib::Error::SSLServerVerification:
      fail(ErrorKind::kConnection, "TLS with {} failed; check its certificate, or name the CA in SSL_CERT_FILE", name);
    default:
      fail(ErrorKind::kConnection, "{} gave no answer; rowtap status shows whether a command took effect", name);
  }
}

}  // namespace

class HttpServer::Impl {
 public:
  Impl(File listener, Handler handler) : listener_(std::move(listener)), handler_(std::move(handler)) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() { stop_.raise(); }

 private:
  void serve() {
    std::list<std::future<void>> exchanges;
    try {
      for (;;) {
        if (!stop_.wait_for(listener_.descriptor(), POLLIN, 1h)) continue;
        exchanges.remove_if([](const auto& exchange) { return exchange.wait_for(0s) == std::future_status::ready; });
        // Clients wait in the backlog while places, descriptors or threads are short.
        if (exchanges.size() >= kMostConnections || !accept_into(exchanges)) stop_.sleep(20ms);
      }
    } catch (const Stopped&) {
    } catch (const std::exception& error) {
      log(LogLevel::kError, {}, {}, fmt::format("an admin listener has ended: {}", error.what()));
    }
  }

  bool accept_into(std::list<std::future<void>>& exchanges) {
    File socket(::accept4(listener_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket.is_open()) return false;
    try {
      exchanges.push_back(std::async(std::launch::async, [this, own = std::move(socket)]() mutable {
        Exchange(std::move(own), stop_, handler_).run();
      }));
    } catch (const std::system_error&) {
      return false;
    }
    return true;
  }

  File listener_;
  Handler handler_;
  StopSignal stop_;
  std::jthread thread_{[this] { serve(); }};
};

HttpServer::HttpServer(File listener, Handler handler)
    : impl_(std::make_unique<Impl>(std::move(listener), std::move(handler))) {}

HttpServer::~HttpServer() = default;

HttpReply call_url(const std::string& url, const HttpRequest& request) {
  const std::string origin = url.substr(0, url.find('/', url.find("://") + 3));
  std::string prefix = url.substr(origin.size());
  while (prefix.ends_with('/')) prefix.pop_back();
  httplib::Client client(origin);
  return call(client, origin, prefix, request);
}

HttpReply call_socket(const std::string& path, const HttpRequest& request) {
  httplib::Client client(path, 80);
  client.set_address_family(AF_UNIX);
  client.set_default_headers({{"Host", "localhost"}});
  return call(client, "the service's socket", "", request);
}

}  // namespace rowtap

#include "admin/admin_server.h"

#include <openssl/crypto.h>

#include <optional>

#include "admin/http.h"
#include "admin/log.h"
#include "admin/routes.h"
#include "admin/sockets.h"
#include "admin/status_page.h"
#include "base/digests.h"
#include "base/fail.h"

namespace rowtap {
namespace {

// Digests are compared, so that the time taken tells neither the token's length nor its start.
bool is_same_secret(std::string_view given, std::string_view expected) {
  const std::string digest = sha256_of(expected);
  return CRYPTO_memcmp(sha256_of(given).data(), digest.data(), digest.size()) == 0;
}

HttpReply answer_over_tcp(ServiceControl& service, StatusPage& page, const std::string& token,
                          const HttpRequest& request) {
  if (request.method == "GET" || request.method == "HEAD") {
    std::optional<HttpReply> reply = page.answer(request);
    return reply ? std::move(*reply) : answer(service, request);
  }
  if (token.empty()) {
    return error_reply(
        403,
        "commands over TCP are off until admin.token is set; on the service's machine, use --config or --data-dir");
  }
  if (is_same_secret(request.token, token)) return answer(service, request);
  HttpReply reply = error_reply(401, "the admin token is missing or wrong");
  reply.headers["WWW-Authenticate"] = "Bearer";
  return reply;
}

}  // namespace

class AdminServer::Impl {
 public:
  Impl(const AdminConfig& config, const std::string& data_dir, ServiceControl& service) : path_(data_dir) {
    if (!config.host.empty()) serve_tcp(config, service);
    local_.emplace(path_.listen(), [&service](const HttpRequest& request) { return answer(service, request); });
  }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() { path_.remove(); }

 private:
  void serve_tcp(const AdminConfig& config, ServiceControl& service) {
    TcpListener listener;
    try {
      listener = listen_on_tcp(config.host, config.port);
    } catch (const Error& error) {
      if (!config.is_default) throw;
      return log(LogLevel::kWarning, {}, {}, fmt::format("there is no /healthz or /metrics: {}", error.what()));
    }
    page_.emplace(service, !config.token.empty());
    tcp_.emplace(std::move(listener.socket), [this, &service, token = config.token](const HttpRequest& request) {
      return answer_over_tcp(service, *page_, token, request);
    });
    log(LogLevel::kInfo, {}, {}, "the admin routes are at http://" + listener.address);
  }

  AdminSocketPath path_;
  std::optional<StatusPage> page_;
  std::optional<HttpServer> tcp_;
  std::optional<HttpServer> local_;
};

AdminServer::AdminServer(const AdminConfig& config, const std::string& data_dir, ServiceControl& service)
    : impl_(std::make_unique<Impl>(config, data_dir, service)) {}

AdminServer::~AdminServer() = default;

}  // namespace rowtap

#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/stop_signal.h"

namespace rowtap {

struct HttpEndpoint {
  // Nothing if it is not an HTTP or HTTPS URL with a host, or has an @ behind that.
  static std::optional<HttpEndpoint> parse(const std::string& url);

  // With its login, path and query, any of which may be a secret.
  std::string url;
  // `https://host:port`, for messages.
  std::string origin;
  // The path and query, which may be a secret.
  std::string resource;
  bool has_login = false;
  bool is_loopback = false;
  // For a whole request.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  std::chrono::milliseconds connect_timeout = std::chrono::seconds(10);
  // Paths; empty if not set.
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
};

// Sends to one endpoint, over a connection that it keeps. It follows no redirect.
class HttpClient {
 public:
  struct Answer {
    long status = 0;
    // Zero without a Retry-After.
    std::chrono::seconds retry_after{};
    // From request() alone. It may repeat rows, so it is not for messages.
    std::string body;
  };

  // Both must outlive it.
  HttpClient(const HttpEndpoint& endpoint, const StopSignal& abort);
  ~HttpClient();

  // Each header is `Name: value`. Without an answer it throws ErrorKind::kConnection, kAccess or Stopped.
  Answer post(const std::vector<std::string>& headers, std::string_view body);
  // The same, with the answer's body. `resource` goes behind the endpoint's URL; a GET sends no body.
  Answer request(const char* method, std::string_view resource, const std::vector<std::string>& headers,
                 std::string_view body);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rowtap

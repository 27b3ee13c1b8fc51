#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/file.h"

namespace rowtap {

struct HttpRequest {
  std::string method;
  std::string path;
  std::map<std::string, std::string> query;
  // From `Authorization: Bearer TOKEN`.
  std::string token;
  std::string body;
};

struct HttpReply {
  int status = 200;
  std::string content_type;
  std::string body;
  std::map<std::string, std::string> headers;
};

// Answers one request on each connection to a listening socket, until it is destroyed. Requests are bounded in size
// and time. While idle it is one sleeping thread.
class HttpServer {
 public:
  // It is called on several threads at once.
  using Handler = std::function<HttpReply(const HttpRequest&)>;

  HttpServer(File listener, Handler handler);
  // Waits for handlers that are running, but for no client.
  ~HttpServer();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// These send no query, and throw ErrorKind::kConnection. `url` may end in a path, which goes before the request's.
HttpReply call_url(const std::string& url, const HttpRequest& request);
HttpReply call_socket(const std::string& path, const HttpRequest& request);

}  // namespace rowtap

#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <vector>

#include "config/section.h"
#include "sink/http_client.h"
#include "sink/message_format.h"

namespace rowtap {

// Time limits and TLS files. `tls_scheme` is how a `sink` with TLS begins.
void read_connection_keys(Section& pipe, HttpEndpoint& endpoint, std::string_view tls_scheme);
std::size_t read_batch_size(Section& pipe, std::size_t otherwise);

// The keys of a pipe with an HTTP sink.
struct HttpOptions {
  static HttpOptions read(const std::string& url, Section& pipe);

  HttpEndpoint endpoint;
  MessageFormat format;
  // The body is one JSON array, not lines.
  bool as_array = false;
  std::size_t batch_changes = 1000;
  std::size_t batch_bytes = std::size_t{1} << 20;
  std::chrono::milliseconds most_retry_after = std::chrono::minutes(5);
  // As libcurl takes them, with the Content-Type.
  std::vector<std::string> headers;
  // Empty: requests are not signed.
  std::string hmac_secret;
};

}  // namespace rowtap

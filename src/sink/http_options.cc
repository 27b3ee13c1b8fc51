#include "sink/http_options.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "base/words.h"

namespace rowtap {
namespace {

using namespace std::chrono_literals;

bool is_header_name(std::string_view name) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^`|~";
  return !name.empty() && option_spelling(name).find_first_not_of(kLetters) == std::string::npos;
}

bool is_set_by_sink(std::string_view spelling) {
  constexpr std::array<std::string_view, 8> kNames{"connection",       "content-encoding",  "content-length",
                                                   "expect",           "transfer-encoding", "rowtap-pipe",
                                                   "rowtap-signature", "rowtap-timestamp"};
  return std::ranges::find(kNames, spelling) != kNames.end();
}

std::vector<std::string> read_headers(Section& pipe, const HttpOptions& options) {
  std::vector<std::string> headers;
  bool has_type = false;
  for (const auto& [name, value] : pipe.text_table("headers")) {
    if (!is_header_name(name))
      pipe.fail("headers", "a header's name holds only letters, digits and signs such as -, with no colon");
    const std::string spelling = option_spelling(name);
    if (is_set_by_sink(spelling)) pipe.fail("headers", fmt::format("{} is set by the sink itself", name));
    if (printable(value) != value)
      pipe.fail("headers", fmt::format("the value of {} holds a line break or another control code", name));
    if (spelling == "authorization" && options.endpoint.has_login)
      pipe.fail("headers", "the URL has a login too; give one or the other");
    has_type = has_type || spelling == "content-type";
    headers.push_back(without_blanks(value).empty() ? name + ';' : fmt::format("{}: {}", name, value));
  }
  if (!has_type)
    headers.emplace_back(options.as_array ? "Content-Type: application/json" : "Content-Type: application/x-ndjson");
  return headers;
}

void read_time(Section& pipe, std::string_view key, std::chrono::milliseconds& time) {
  time = pipe.duration(key).value_or(time);
  if (time < 1ms || time > 24h) pipe.fail(key, "it must be from 1ms to 24h");
}

std::string read_tls_file(Section& pipe, std::string_view key, const HttpEndpoint& endpoint,
                          std::string_view tls_scheme) {
  const std::optional<std::string> path = pipe.path(key);
  if (!path) return {};
  if (!endpoint.origin.starts_with("https:"))
    pipe.fail(key, fmt::format("it needs a sink that begins with {}://", tls_scheme));
  if (::access(path->c_str(), R_OK) != 0) pipe.fail(key, fmt::format("can't read that file: {}", std::strerror(errno)));
  return *path;
}

HttpEndpoint read_endpoint(const std::string& url, Section& pipe) {
  std::optional<HttpEndpoint> endpoint = HttpEndpoint::parse(url);
  if (!endpoint)
    pipe.fail("sink",
              "the form is https://user:password@host:port/path, with %XX for spaces and for signs in the login: / is "
              "%2F there, and @ is %40 anywhere but before the host");
  read_connection_keys(pipe, *endpoint, "https");
  return *endpoint;
}

}  // namespace

void read_connection_keys(Section& pipe, HttpEndpoint& endpoint, std::string_view tls_scheme) {
  read_time(pipe, "timeout", endpoint.timeout);
  read_time(pipe, "connect_timeout", endpoint.connect_timeout);
  endpoint.tls_ca = read_tls_file(pipe, "tls_ca", endpoint, tls_scheme);
  endpoint.tls_cert = read_tls_file(pipe, "tls_cert", endpoint, tls_scheme);
  endpoint.tls_key = read_tls_file(pipe, "tls_key", endpoint, tls_scheme);
  if (endpoint.tls_cert.empty() && !endpoint.tls_key.empty()) pipe.fail("tls_key", "it needs tls_cert");
}

std::size_t read_batch_size(Section& pipe, std::size_t otherwise) {
  const std::size_t bytes = pipe.bytes("batch_size").value_or(otherwise);
  if (bytes == 0 || bytes > std::size_t{64} << 20) pipe.fail("batch_size", "it must be from 1 byte to 64MiB");
  return bytes;
}

HttpOptions HttpOptions::read(const std::string& url, Section& pipe) {
  HttpOptions options{read_endpoint(url, pipe), read_message_format(pipe)};
  options.as_array = pipe.choice("body", {"lines", "array"}) == "array";
  options.batch_changes = pipe.integer("batch_changes", 1, 1'000'000).value_or(options.batch_changes);
  options.batch_bytes = read_batch_size(pipe, options.batch_bytes);
  read_time(pipe, "max_retry_after", options.most_retry_after);
  options.headers = read_headers(pipe, options);
  const std::optional<std::string> secret = pipe.text("hmac_secret");
  if (secret && secret->empty()) pipe.fail("hmac_secret", "it is empty; leave it out to send no signature");
  options.hmac_secret = secret.value_or("");
  return options;
}

}  // namespace rowtap

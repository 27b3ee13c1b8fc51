#include "sink/http_client.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/fail.h"
#include "base/words.h"
#include "sink/curl_library.h"

namespace rowtap {
namespace {

template <auto kRelease>
struct Releaser {
  void operator()(auto* handle) const noexcept { (libcurl().*kRelease)(handle); }
};
template <typename Handle, auto kRelease>
using Owner = std::unique_ptr<Handle, Releaser<kRelease>>;

std::string part_of(CURLU* url, CURLUPart part) {
  char* text = nullptr;
  libcurl().url_get(url, part, &text, 0);
  const Owner<char, &CurlLibrary::free> owner(text);
  return text == nullptr ? "" : text;
}

bool names_loopback(const std::string& host) {
  if (in_addr address{}; ::inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == 127;
  const std::string name = option_spelling(host);
  return name == "localhost" || name.ends_with(".localhost") || name == "[::1]";
}

// Empty if the failure is not one of TLS.
std::string_view tls_advice(CURLcode code) {
  switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return "check the host's name and tls_ca";
    case CURLE_SSL_CERTPROBLEM:
      return "check tls_cert and tls_key";
    case CURLE_SSL_CONNECT_ERROR:
      return "check that it speaks TLS, and whether it needs tls_cert";
    default:
      return {};
  }
}

}  // namespace

std::optional<HttpEndpoint> HttpEndpoint::parse(const std::string& url) {
  // libcurl would take http:/host and http:///host too.
  const std::size_t colon = url.find(':');
  if (colon == std::string::npos || url.find_first_not_of('/', colon + 1) != colon + 3 || printable(url) != url)
    return {};
  // With a / or ? in a password, its beginning would pass for the host and port, and be shown.
  if (url.find('@', url.find_first_of("/?#", colon + 3)) != std::string::npos) return {};
  const Owner<CURLU, &CurlLibrary::url_cleanup> parsed(libcurl().url());
  if (!parsed || libcurl().url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) return {};
  const std::string host = part_of(parsed.get(), CURLUPART_HOST);
  const std::string port = part_of(parsed.get(), CURLUPART_PORT);
  const std::string query = part_of(parsed.get(), CURLUPART_QUERY);
  return HttpEndpoint{
      .url = url,
      .origin = part_of(parsed.get(), CURLUPART_SCHEME) + "://" + host + (port.empty() ? "" : ':' + port),
      .resource = part_of(parsed.get(), CURLUPART_PATH) + (query.empty() ? "" : '?' + query),
      .has_login = !(part_of(parsed.get(), CURLUPART_USER) + part_of(parsed.get(), CURLUPART_PASSWORD)).empty(),
      .is_loopback = names_loopback(host)};
}

class HttpClient::Impl {
 public:
  Impl(const HttpEndpoint& endpoint, const StopSignal& abort) : endpoint_(endpoint), abort_(abort) {
    curl_.reset(libcurl().easy_init());
    if (!curl_) throw std::bad_alloc();
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, "rowtap/" ROWTAP_VERSION);
    set(CURLOPT_NOSIGNAL, 1L);
    // Or giving up would wait for a name's lookup to end.
    set(CURLOPT_QUICK_EXIT, 1L);
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(endpoint.timeout.count()));
    set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(endpoint.connect_timeout.count()));
    set(CURLOPT_ERRORBUFFER, detail_.data());
    set(CURLOPT_WRITEFUNCTION, &receive);
    set(CURLOPT_XFERINFOFUNCTION, &should_abort);
    set(CURLOPT_XFERINFODATA, &abort);
    set(CURLOPT_NOPROGRESS, 0L);
    if (endpoint.is_loopback) set(CURLOPT_PROXY, "");
    if (!endpoint.tls_ca.empty()) {
      set(CURLOPT_CAINFO, endpoint.tls_ca.c_str());
      set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));  // Or the system's authorities would count too.
    }
    if (!endpoint.tls_cert.empty()) set(CURLOPT_SSLCERT, endpoint.tls_cert.c_str());
    if (!endpoint.tls_key.empty()) set(CURLOPT_SSLKEY, endpoint.tls_key.c_str());
    set(CURLOPT_KEYPASSWD, "");  // Or OpenSSL would ask at the terminal.
  }

  Answer request(const char* method, std::string_view resource, const std::vector<std::string>& headers,
                 std::string_view body, bool keeps_body) {
    set(CURLOPT_URL, (endpoint_.url + std::string(resource)).c_str());
    set(CURLOPT_CUSTOMREQUEST, method);
    // An empty Expect spares a round trip before a large body.
    Owner<curl_slist, &CurlLibrary::slist_free_all> list(libcurl().slist_append(nullptr, "Expect:"));
    for (const std::string& header : headers) {
      if (!list || libcurl().slist_append(list.get(), header.c_str()) == nullptr) throw std::bad_alloc();
    }
    set(CURLOPT_HTTPHEADER, list.get());
    headers_ = std::move(list);
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
    set(CURLOPT_POSTFIELDS, body.empty() ? "" : body.data());
    if (std::string_view(method) == "GET") set(CURLOPT_HTTPGET, 1L);
    Answer answer;
    set(CURLOPT_WRITEDATA, keeps_body ? &answer.body : nullptr);
    const CURLcode code = libcurl().easy_perform(curl_.get());
    if (code == CURLE_WRITE_ERROR) {
      fail(ErrorKind::kConnection, "{}: an answer is over {} MiB", endpoint_.origin, kMostAnswerBytes >> 20);
    }
    curl_off_t seconds = 0;
    libcurl().easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &answer.status);
    libcurl().easy_getinfo(curl_.get(), CURLINFO_RETRY_AFTER, &seconds);
    answer.retry_after = std::chrono::seconds(std::clamp<curl_off_t>(seconds, 0, INT_MAX));
    // A server may refuse a body before it has all of it, and hang up.
    if (code != CURLE_OK && answer.status < 300) fail_request(code);
    return answer;
  }

 private:
  static constexpr std::size_t kMostAnswerBytes = std::size_t{512} << 20;

  static std::size_t receive(char* bytes, std::size_t size, std::size_t count, void* context) noexcept {
    if (auto* const body = static_cast<std::string*>(context)) {
      if (body->size() + size * count > kMostAnswerBytes) return 0;
      body->append(bytes, size * count);
    }
    return size * count;
  }

  // libcurl calls it at least once a second.
  static int should_abort(void* abort, curl_off_t /*down_total*/, curl_off_t /*down*/, curl_off_t /*up_total*/,
                          curl_off_t /*up*/) noexcept {
    return static_cast<const StopSignal*>(abort)->raised() ? 1 : 0;
  }

  template <typename Setting>
  void set(CURLoption option, Setting setting) {
    if (const CURLcode code = libcurl().easy_setopt(curl_.get(), option, setting); code != CURLE_OK) {
      fail(ErrorKind::kSink, "libcurl refuses option {}: {}", static_cast<int>(option), libcurl().easy_strerror(code));
    }
  }

  // libcurl's details may quote a URL, so they are shown only where they can't.
  [[noreturn]] void fail_request(CURLcode code) {
    abort_.throw_if_raised();
    if (const std::string_view advice = tls_advice(code); !advice.empty()) {
      fail(ErrorKind::kAccess, "{}: TLS failed: {}; {}", endpoint_.origin, printable(detail_.data()), advice);
    }
    if (code == CURLE_OPERATION_TIMEDOUT) {
      fail(ErrorKind::kConnection, "{}: no answer in time: {}; see timeout and connect_timeout", endpoint_.origin,
           detail_.data());
    }
    long error = 0;
    libcurl().easy_getinfo(curl_.get(), CURLINFO_OS_ERRNO, &error);
    const bool broke = code == CURLE_RECV_ERROR || code == CURLE_SEND_ERROR;
    const std::string cause = broke        ? printable(detail_.data())
                              : error != 0 ? std::strerror(static_cast<int>(error))
                                           : "";
    fail(ErrorKind::kConnection, "{}: {}{}{}", endpoint_.origin, libcurl().easy_strerror(code),
         cause.empty() ? "" : ": ", cause);
  }

  const HttpEndpoint& endpoint_;
  const StopSignal& abort_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  Owner<curl_slist, &CurlLibrary::slist_free_all> headers_;
  Owner<CURL, &CurlLibrary::easy_cleanup> curl_;
};

HttpClient::HttpClient(const HttpEndpoint& endpoint, const StopSignal& abort)
    : impl_(std::make_unique<Impl>(endpoint, abort)) {}

HttpClient::~HttpClient() = default;

HttpClient::Answer HttpClient::post(const std::vector<std::string>& headers, std::string_view body) {
  return impl_->request("POST", {}, headers, body, false);
}

HttpClient::Answer HttpClient::request(const char* method, std::string_view resource,
                                       const std::vector<std::string>& headers, std::string_view body) {
  return impl_->request(method, resource, headers, body, true);
}

}  // namespace rowtap

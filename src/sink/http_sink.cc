#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <ctime>

#include "base/bytes.h"
#include "base/fail.h"
#include "base/hex.h"
#include "sink/http_options.h"
#include "sink/sinks.h"

namespace rowtap {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// What outlasts a sink, which is made anew after each failure.
struct Receiver {
  HttpOptions options;
  std::atomic<Clock::time_point> leave_alone_until;
};

std::string hmac_sha256_hex(const std::string& secret, std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (::HMAC(::EVP_sha256(), secret.data(), static_cast<int>(secret.size()),
             reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(), nullptr) == nullptr) {
    fail(ErrorKind::kSink, "OpenSSL can't compute HMAC-SHA256");
  }
  return hex_of(as_text(std::as_bytes(std::span(digest))));
}

std::string_view advice_for(long status) {
  if (status < 400) return "; redirects are not followed, so set sink to the final URL";
  if (status == 401 || status == 403) return "; check the URL's login, headers and hmac_secret";
  if (status == 408 || status == 425 || status == 429 || status >= 500) return {};
  return "; check the URL's path, and that the receiver takes a POST of this Content-Type";
}

class HttpSink final : public Sink {
 public:
  HttpSink(std::shared_ptr<Receiver> receiver, SinkContext context)
      : receiver_(std::move(receiver)),
        options_(receiver_->options),
        context_(std::move(context)),
        lines_(options_.format, context_) {}

  std::optional<std::string> open() override {
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(receiver_->leave_alone_until.load() - Clock::now());
    if (wait > 0ms) context_.abort->sleep(wait);
    client_ = std::make_unique<HttpClient>(options_.endpoint, *context_.abort);
    return {};
  }

  [[nodiscard]] bool keeps_checkpoint() const override { return false; }

  Room add(const Change& change) override {
    lines_.add_lines(change);
    return ++changes_ < options_.batch_changes && lines_.text().size() < options_.batch_bytes ? Room::kPlenty
                                                                                              : Room::kNone;
  }

  // The request is made in confirm(), which is where a refusal belongs.
  void send(std::string_view /*checkpoint*/) override {
    body_.clear();
    changes_ = 0;
    if (lines_.text().empty()) return;
    if (options_.as_array) body_ = '[';
    body_ += lines_.text();
    if (options_.as_array) {
      std::ranges::replace(body_, '\n', ',');
      body_.back() = ']';
    }
    lines_.clear();
  }

  void confirm() override {
    if (body_.empty()) return;
    const HttpClient::Answer answer = client_->post(headers(), body_);
    if (answer.status < 200 || answer.status >= 300) fail_for(answer);
    if (body_.capacity() > 4 * options_.batch_bytes) std::string().swap(body_);
  }

 private:
  [[nodiscard]] std::vector<std::string> headers() const {
    std::vector<std::string> all = options_.headers;
    all.push_back("Rowtap-Pipe: " + context_.pipe);
    if (options_.hmac_secret.empty()) return all;
    const std::string now = std::to_string(std::time(nullptr));
    all.push_back("Rowtap-Timestamp: " + now);
    all.push_back("Rowtap-Signature: sha256=" + hmac_sha256_hex(options_.hmac_secret, now + '.' + body_));
    return all;
  }

  // Only an answer about the body is a refusal. Any other would be the same for every change.
  [[noreturn]] void fail_for(const HttpClient::Answer& answer) const {
    const std::string said = fmt::format("{} answered HTTP {}", options_.endpoint.origin, answer.status);
    if (answer.status == 413) throw Refusal{said + ": the body is too large for it; raise its limit, or drop columns"};
    if (answer.status == 400 || answer.status == 422) throw Refusal{said + "; the receiver's log should say why"};
    const auto wait = std::min<std::chrono::milliseconds>(answer.retry_after, options_.most_retry_after);
    receiver_->leave_alone_until = Clock::now() + wait;
    fail(answer.status == 401 || answer.status == 403 ? ErrorKind::kAccess : ErrorKind::kConnection, "{}{}{}", said,
         advice_for(answer.status),
         wait > 0ms ? fmt::format("; waiting {:g}s for its Retry-After", std::chrono::duration<double>(wait).count())
                    : "");
  }

  std::shared_ptr<Receiver> receiver_;
  const HttpOptions& options_;
  SinkContext context_;
  std::unique_ptr<HttpClient> client_;
  // The open batch.
  SinkMessages lines_;
  std::size_t changes_ = 0;
  // The batch that was sent.
  std::string body_;
};

class HttpSettings final : public SinkSettings {
 public:
  explicit HttpSettings(HttpOptions options) { receiver_->options = std::move(options); }

  [[nodiscard]] std::unique_ptr<Sink> make(SinkContext context) const override {
    return std::make_unique<HttpSink>(receiver_, std::move(context));
  }
  [[nodiscard]] std::string needs_whole_rows(const Table& /*table*/, bool /*ignores_case*/) const override {
    return why_whole_rows(receiver_->options.format);
  }
  [[nodiscard]] std::string target() const override {
    // Enough to notice a change, and too few to tell one secret from all others.
    constexpr std::size_t kDigits = 8;
    const HttpEndpoint& endpoint = receiver_->options.endpoint;
    if (endpoint.resource == "/") return endpoint.origin;
    return endpoint.origin + "/#" + hmac_sha256_hex(endpoint.origin, endpoint.resource).substr(0, kDigits);
  }

 private:
  std::shared_ptr<Receiver> receiver_ = std::make_shared<Receiver>();
};

}  // namespace

std::shared_ptr<const SinkSettings> read_http_sink(const std::string& url, Section& pipe) {
  return std::make_shared<HttpSettings>(HttpOptions::read(url, pipe));
}

}  // namespace rowtap

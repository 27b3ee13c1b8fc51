#include "sink/kafka/client.h"

#include <algorithm>
#include <array>

#include "base/fail.h"

namespace rowtap::kafka {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// The library's calls can't be interrupted, so a wait is made of steps. They grow, since some begin their request anew.
constexpr auto kFirstStep = 250ms;
constexpr auto kLongestStep = 4000ms;
// Enough to try each address of each host.
constexpr auto kLeastConnecting = 1500ms;
// Earlier ones send their nonce twice, which the broker reports as a wrong password.
constexpr int kSoundScramVersion = 0x02060100;

struct Verdict {
  ErrorKind kind = ErrorKind::kConnection;
  std::string_view advice;
};

Verdict verdict_on(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
    case RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED:
    case RD_KAFKA_RESP_ERR__SSL:
      return {ErrorKind::kAccess, "; check the security.protocol, sasl and ssl properties"};
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
      return {ErrorKind::kAccess, "; check the user's ACLs"};
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      return {ErrorKind::kAccess, "; the user needs Write on the transactional id, which checkpoint_key names"};
    case RD_KAFKA_RESP_ERR__FENCED:
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH:
      return {ErrorKind::kConnection,
              "; this writer is fenced, as another has the same checkpoint_key or the transaction took too long"};
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
      return {ErrorKind::kSink, "; lower the property transaction.timeout.ms"};
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
      return {ErrorKind::kSink, R"(; if the brokers have no transactions, set delivery = "at-least-once")"};
    case RD_KAFKA_RESP_ERR_INVALID_CONFIG:
    case RD_KAFKA_RESP_ERR_INVALID_PARTITIONS:
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
      return {ErrorKind::kSink, "; check topic, partitions and topic_config, or create the topic yourself"};
    default:
      return {};
  }
}

}  // namespace

Client::Client(rd_kafka_type_t role, const Cluster& cluster, const Properties& own, const StopSignal& abort,
               Report on_report)
    : cluster_(cluster), abort_(abort), on_report_(std::move(on_report)) {
  Owned<rd_kafka_conf_t> conf(kafka_.conf_new(), kafka_.conf_destroy);
  std::array<char, 512> reason{};
  const auto refuse = [&] {
    rowtap::fail(ErrorKind::kUsage, "librdkafka refuses the properties: {}", cluster_.without_secrets(reason.data()));
  };
  const Properties fixed{{"bootstrap.servers", cluster.broker_list()}, {"allow.auto.create.topics", "false"}};
  for (const Properties* properties : {&cluster.properties, &fixed, &own}) {
    for (const auto& [name, value] : *properties) {
      if (kafka_.conf_set(conf.get(), name.c_str(), value.c_str(), reason.data(), reason.size()) != RD_KAFKA_CONF_OK) {
        refuse();
      }
    }
  }

  kafka_.conf_set_opaque(conf.get(), this);
  // What matters in its log also comes as an error.
  kafka_.conf_set_log_cb(conf.get(), [](const rd_kafka_t*, int, const char*, const char*) {});
  kafka_.conf_set_error_cb(conf.get(), [](rd_kafka_t*, int code, const char* text, void* self) {
    static_cast<Client*>(self)->note_problem(static_cast<rd_kafka_resp_err_t>(code), text);
  });
  if (on_report_) {
    kafka_.conf_set_dr_msg_cb(conf.get(), [](rd_kafka_t*, const rd_kafka_message_t* message, void* self) {
      static_cast<Client*>(self)->on_report_(*message);
    });
  }
  handle_.reset(kafka_.create(role, conf.get(), reason.data(), reason.size()));
  if (!handle_) refuse();
  (void)conf.release();  // NOLINT(bugprone-unused-return-value): the handle owns it now.
}

Owned<rd_kafka_topic_t> Client::open_topic(const std::string& name) const {
  Owned<rd_kafka_topic_t> topic(kafka_.topic_new(handle(), name.c_str(), nullptr), kafka_.topic_destroy);
  if (!topic) fail("use the topic " + name, kafka_.last_error());
  return topic;
}

void Client::connect() {
  await("connect", [this](int milliseconds) {
    if (kafka_.controllerid(handle(), milliseconds) >= 0) return true;
    pause();
    return false;
  });
  note_connection();
}

void Client::tend() const {
  kafka_.poll(handle(), 0);
  check_health("go on");
}

void Client::await(std::string_view doing, const std::function<bool(int)>& step) {
  const Clock::time_point start = Clock::now();
  for (auto length = kFirstStep;; length = std::min(2 * length, kLongestStep)) {
    if (is_interrupted_ || abort_.raised()) throw Stopped{};
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(start + cluster_.timeout - Clock::now());
    if (step(static_cast<int>(std::clamp(left, 1ms, length).count()))) return;
    kafka_.poll(handle(), 0);
    const auto waited = Clock::now() - start;
    const bool is_unreachable = !has_connected_ && has_lost_all_brokers_ && waited >= kLeastConnecting;
    if (is_unreachable || waited >= cluster_.timeout) fail_waiting(doing);
  }
}

void Client::pause() const { abort_.sleep(20ms); }

void Client::note_problem(rd_kafka_resp_err_t code, const char* reason) {
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
    has_lost_all_brokers_ = true;
    return;
  }
  const std::lock_guard lock(mutex_);
  // A host's other address, where nothing listens, must not hide why the login failed.
  if (!has_connected_ && verdict_on(problem_code_).kind == ErrorKind::kAccess) return;
  problem_code_ = code;
  problem_ = reason;
}

void Client::check_health(std::string_view doing) const {
  std::array<char, 512> reason{};
  const rd_kafka_resp_err_t code = kafka_.fatal_error(handle(), reason.data(), reason.size());
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) fail(doing, code, reason.data());
}

void Client::fail_waiting(std::string_view doing) const {
  check_health(doing);
  const std::lock_guard lock(mutex_);
  if (!has_connected_ && !problem_.empty()) fail(doing, problem_code_, problem_.c_str());
  const std::string detail =
      fmt::format("no answer in {:g}s{}{}", std::chrono::duration<double>(cluster_.timeout).count(),
                  problem_.empty() ? "" : "; the last fault was ", problem_);
  fail(doing, problem_code_, detail.c_str());
}

void Client::fail(std::string_view doing, rd_kafka_resp_err_t code, const char* detail) const {
  const std::string reason = cluster_.without_secrets(detail == nullptr ? kafka_.err2str(code) : detail);
  Verdict verdict = verdict_on(code);
  if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION && kafka_.version() < kSoundScramVersion &&
      reason.find("SCRAM") != std::string::npos) {
    verdict.advice =
        "; check the security.protocol and sasl properties. Kafka 4 takes SCRAM only from librdkafka 2.6.1 on";
  }
  rowtap::fail(verdict.kind, "kafka://{}: can't {}: {}{}", cluster_.broker_list(), doing, reason, verdict.advice);
}

}  // namespace rowtap::kafka

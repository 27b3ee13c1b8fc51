#include "relay/expiry_watch.h"

#include <algorithm>

#include "mysql/check/variables.h"

namespace rowtap {
namespace {

using namespace std::chrono_literals;

double expiry_seconds(const Variables& variables) {
  if (variables.text("binlog_expire_logs_auto_purge") == "OFF") return 0;
  const double seconds = variables.number("binlog_expire_logs_seconds");
  return seconds != 0 ? seconds : variables.number("expire_logs_days") * 86400;
}

}  // namespace

ExpiryWatch::ExpiryWatch(ServerAddress address) : address_(std::move(address)) {}

ExpiryWatch::~ExpiryWatch() {
  stop_.raise();
  bell_.ring();
  if (thread_.joinable()) thread_.join();
}

void ExpiryWatch::follow(const std::string& server_name) {
  const auto named = std::ranges::find(address_.endpoints, server_name, &Endpoint::to_string);
  const std::scoped_lock lock(mutex_);
  if (named == address_.endpoints.end() || &*named == endpoint_) return;
  endpoint_ = &*named;
  seconds_.reset();
  if (thread_.joinable()) return bell_.ring();
  thread_ = std::thread([this] { run(); });
}

std::optional<double> ExpiryWatch::seconds() const {
  const std::scoped_lock lock(mutex_);
  return seconds_;
}

void ExpiryWatch::run() {
  try {
    while (!stop_.raised()) bell_.wait(ask() ? 300s : 30s);
  } catch (const Stopped&) {
  }
}

bool ExpiryWatch::ask() {
  std::unique_lock lock(mutex_);
  const Endpoint* const asked = endpoint_;
  lock.unlock();
  try {
    Connection connection(address_, *asked, stop_);
    const double seconds = expiry_seconds(Variables(connection));
    lock.lock();
    if (asked == endpoint_) seconds_ = seconds;
    return true;
  } catch (const std::exception&) {
    // The intake reports what is wrong with the server.
    return false;
  }
}

}  // namespace rowtap

#include "sink/redis/sentinels.h"

#include <algorithm>

#include "base/fail.h"
#include "base/words.h"

namespace rowtap::redis {
namespace {

// Batches wait for the Sentinels, so one that is gone must not hold them long or often.
constexpr std::chrono::milliseconds kLongestWait = std::chrono::seconds(2);
constexpr std::chrono::seconds kPauseAfterSilence(10);

}  // namespace

Sentinels::Sentinels(Address address, const SinkContext& context) : address_(std::move(address)), context_(&context) {
  address_.login = address_.sentinel_login;
  address_.timeout = std::min(address_.timeout, kLongestWait);
}

Endpoint Sentinels::ask() {
  if (connection_->role() != Connection::Role::kSentinel) {
    fail(ErrorKind::kConnection, "{} is no Sentinel; with ?master= the sink's URL must name Sentinels",
         connection_->name());
  }
  const Reply reply = connection_->call({"SENTINEL", "GET-MASTER-ADDR-BY-NAME", address_.master_name});
  std::optional<Endpoint> master = parse_announced_endpoint(reply[0].text + ':' + reply[1].text);
  if (!master) {
    fail(ErrorKind::kConnection, "{}: this Sentinel knows no master named {}; check ?master= in the sink's URL",
         connection_->name(), printable(address_.master_name));
  }
  return std::move(*master);
}

Endpoint Sentinels::find_master() {
  for (std::size_t tried = 0;;) {
    try {
      if (!connection_)
        connection_ = std::make_unique<Connection>(address_.endpoints[tried++], address_, *context_->abort);
      return ask();
    } catch (const Error&) {
      connection_.reset();
      if (tried == address_.endpoints.size()) throw;
    }
  }
}

void Sentinels::require_master(const Endpoint& master) {
  if (is_silent_ && std::chrono::steady_clock::now() < next_try_) return;
  Endpoint named;
  try {
    named = find_master();
    is_silent_ = false;
  } catch (const Error& error) {
    if (!std::exchange(is_silent_, true)) {
      context_->on_warning(fmt::format("no Sentinel answers, so the pipe stays with its master: {}", error.what()));
    }
    next_try_ = std::chrono::steady_clock::now() + kPauseAfterSilence;
    return;
  }
  if (named != master) {
    fail(ErrorKind::kConnection, "Redis has failed over from {} to {}", printable(master.to_string()),
         printable(named.to_string()));
  }
}

}  // namespace rowtap::redis

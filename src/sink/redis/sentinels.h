#pragma once

#include <chrono>
#include <memory>

#include "pipe/sink.h"
#include "sink/redis/connection.h"

namespace rowtap::redis {

// The Sentinels that watch a master.
class Sentinels {
 public:
  // `context` must outlive it.
  Sentinels(Address address, const SinkContext& context);

  // Asks the first that answers. Throws as Connection does.
  Endpoint find_master();
  // Throws ErrorKind::kConnection if they name another master by now. If none answers, none can promote one either.
  void require_master(const Endpoint& master);

 private:
  Endpoint ask();

  Address address_;
  const SinkContext* context_;
  std::unique_ptr<Connection> connection_;
  std::chrono::steady_clock::time_point next_try_;
  bool is_silent_ = false;
};

}  // namespace rowtap::redis

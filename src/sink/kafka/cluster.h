#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/section.h"

namespace rowtap::kafka {

using Properties = std::vector<std::pair<std::string, std::string>>;

// The brokers, and how to talk to them.
struct Cluster {
  // Reads the URL, `properties` and `timeout`. Loads librdkafka, which checks the properties.
  static Cluster read(const std::string& url, Section& pipe, bool is_exactly_once);

  // HOST:PORT,HOST:PORT
  [[nodiscard]] std::string broker_list() const;
  // Text from the library or a broker, made fit for a log.
  [[nodiscard]] std::string without_secrets(std::string_view text) const;

  struct Broker {
    // With its brackets, if it is an IPv6 address.
    std::string host;
    unsigned port = 0;
  };
  std::vector<Broker> brokers;
  // Our defaults, then the user's.
  Properties properties;
  std::chrono::milliseconds timeout{};

  // What the properties come to.
  bool is_idempotent = true;
  bool compresses = false;
  std::size_t most_message_bytes = 0;
  // Of the messages that the library sends to a partition at once, unless one alone has more.
  std::size_t most_packed_bytes = 0;
};

}  // namespace rowtap::kafka

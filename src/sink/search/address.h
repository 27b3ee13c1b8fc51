#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "config/section.h"
#include "sink/http_client.h"

namespace rowtap::search {

// A cluster, and how to reach it.
struct Address {
  // Reads the pipe's keys for the connection too. Throws ErrorKind::kUsage.
  static Address parse(const std::string& url, Section& pipe);

  // `elasticsearch://host:port,host:port/path`, without the login.
  std::string name;
  // No URL ends in a slash.
  std::vector<HttpEndpoint> nodes;
  std::string api_key;
  // Counts failures of a node, so that the next sink tries the next one.
  std::shared_ptr<std::atomic<std::size_t>> turn = std::make_shared<std::atomic<std::size_t>>(0);
};

}  // namespace rowtap::search

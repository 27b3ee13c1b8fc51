#pragma once

#include <memory>
#include <string>

#include "config/section.h"
#include "pipe/sink.h"

namespace rowtap {

// Reads a pipe's `sink` and the keys that go with it.
std::shared_ptr<const SinkSettings> read_sink(Section& pipe);

// One for each kind of sink; `url` is the value of `sink`.
std::shared_ptr<const SinkSettings> read_redis_sink(const std::string& url, Section& pipe);
std::shared_ptr<const SinkSettings> read_kafka_sink(const std::string& url, Section& pipe);
std::shared_ptr<const SinkSettings> read_file_sink(const std::string& url, Section& pipe);
std::shared_ptr<const SinkSettings> read_stdout_sink(Section& pipe);
std::shared_ptr<const SinkSettings> read_http_sink(const std::string& url, Section& pipe);
std::shared_ptr<const SinkSettings> read_search_sink(const std::string& url, Section& pipe);

// A host's name as it is compared: in lower case, and localhost for the addresses of that.
std::string plain_host(std::string_view host);

}  // namespace rowtap

#include "sink/sinks.h"

#include "base/words.h"
#include "canal/destination.h"

namespace rowtap {

std::shared_ptr<const SinkSettings> read_sink(Section& pipe) {
  const std::string url = pipe.required_text("sink");
  const std::string scheme = option_spelling(url.substr(0, url.find(':')));
  if (scheme.starts_with("redis")) return read_redis_sink(url, pipe);
  if (scheme == "kafka") return read_kafka_sink(url, pipe);
  if (scheme.starts_with("elasticsearch") || scheme.starts_with("opensearch")) return read_search_sink(url, pipe);
  if (scheme == "file") return read_file_sink(url, pipe);
  if (scheme == "stdout") return read_stdout_sink(pipe);
  if (scheme == "http" || scheme == "https") return read_http_sink(url, pipe);
  if (option_spelling(url) == "canal") return canal::read_destination(pipe);

  pipe.fail("sink",
            "a sink is redis://HOST, rediss://HOST, kafka://HOST, elasticsearch://HOST, opensearch://HOST, file:PATH, "
            "stdout, canal, http://HOST/PATH or https://HOST/PATH");
}

std::string plain_host(std::string_view host) {
  const std::string name = option_spelling(host);
  return name == "127.0.0.1" || name == "::1" ? "localhost" : name;
}

}  // namespace rowtap

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "admin/admin_config.h"
#include "admin/log.h"
#include "canal/server_config.h"
#include "cluster/cluster_config.h"
#include "pipe/pipe_config.h"
#include "relay/source_config.h"

namespace rowtap {

struct ServiceConfig {
  // Absolute.
  std::string data_dir;
  LogConfig log;
  AdminConfig admin;
  canal::ServerConfig canal;
  std::optional<cluster::ClusterConfig> cluster;
  // At least one. Names of sources and pipes hold only letters, digits, `_`, `-` and `.`, and don't begin with a dot.
  std::vector<SourceConfig> sources;
  // Each names one of the sources.
  std::vector<PipeConfig> pipes;
};

// These touch no server and no data directory. They throw ErrorKind::kUsage, or kIo for a file.
ServiceConfig read_config(const std::string& path);
// `data_dir` alone, so that the commands for a running service need none of its variables.
std::string read_data_dir(const std::string& path);

// The flags of `rowtap run` without a file. Empty text is a flag that was not given.
struct OnePipeFlags {
  ServerAddress source;
  std::string sink;
  std::string format;
  std::string data_dir;
  std::string from;
  std::vector<std::string> include;
  std::vector<std::string> exclude;
  std::string admin_listen;
  std::string log_format;
  bool snapshot = false;
};

// A source and a pipe, both named `default`. Variables are not replaced, and messages name the flag.
ServiceConfig config_for_one_pipe(const OnePipeFlags& flags);

}  // namespace rowtap

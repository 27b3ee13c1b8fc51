#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "admin/admin_config.h"
#include "admin/log.h"
#include "pipe/pipe_config.h"
#include "relay/source_config.h"

namespace rowtap {

struct ServiceConfig {
  // Absolute.
  std::string data_dir;
  LogConfig log;
  AdminConfig admin;
  // At least one. Names of sources and pipes hold only letters, digits, `_`, `-` and `.`, and don't begin with a dot.
  std::vector<SourceConfig> sources;
  // Each names one of the sources.
  std::vector<PipeConfig> pipes;
};

// These touch no server and no data directory. They throw ErrorKind::kUsage, or kIo for a file.
ServiceConfig read_config(const std::string& path);
// `data_dir` alone, so that the commands for a running service need none of its variables.
std::string read_data_dir(const std::string& path);

}  // namespace rowtap

#pragma once

#include <string>

#include "admin/http.h"
#include "cli/flags.h"

namespace rowtap::cli {

// What the package's systemd unit reads.
inline constexpr const char* kSystemConfigPath = "/etc/rowtap/rowtap.toml";

// `given`, or $ROWTAP_CONFIG, or the first of the usual files that exists; empty if there is none. Throws
// ErrorKind::kUsage for a URL.
std::string config_path(std::string given);

// The flags that find a service: --config, --data-dir and --admin.
class ServiceFlags {
 public:
  void add_to(Flags& command);
  // Lets CONFIG stand for --config CONFIG.
  void add_config_argument_to(Flags& command);

  // Asks the service, or its data directory if it is not running.
  [[nodiscard]] HttpReply ask(HttpRequest request) const;

 private:
  [[nodiscard]] std::string data_dir() const;

  std::string config_;
  std::string config_argument_;
  std::string data_dir_;
  std::string admin_url_;
};

}  // namespace rowtap::cli

#pragma once

#include <string>

#include "admin/http.h"
#include "cli/flags.h"

namespace rowtap::cli {

// $ROWTAP_CONFIG, or the first of the usual files that exists; empty if there is none.
std::string default_config_path();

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

// Throws ErrorKind::kIo, unless the reader has merely gone.
void print(const std::string& text);

}  // namespace rowtap::cli

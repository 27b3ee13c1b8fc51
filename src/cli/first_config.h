#pragma once

#include <string>

#include "service/config.h"

namespace rowtap::cli {

// What `rowtap init` writes: one source and one pipe.
struct FirstConfig {
  // Its paths are as the file is to have them.
  OnePipeFlags flags;
  std::string pipe_name;
  // Where the service is to find the password. With neither, it is in the text.
  std::string password_variable;
  std::string password_file;
};

// Commented TOML. Throws ErrorKind::kUsage for a value that TOML can't hold.
std::string config_text(const FirstConfig& config);

// The address without its password. Its files are absolute, as the service may run in another directory.
std::string url_without_password(const ServerAddress& address);

}  // namespace rowtap::cli

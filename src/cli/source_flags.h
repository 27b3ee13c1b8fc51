#pragma once

#include <optional>
#include <string>

#include "cli/flags.h"
#include "rowtap/server_address.h"

namespace rowtap::cli {

// The flags that name a server and its password: --source, --defaults-file and --ask-password.
class SourceFlags {
 public:
  // Where a source is `required`, ROWTAP_SOURCE stands in for --source.
  void add_to(Flags& command, bool required);

  [[nodiscard]] bool given() const;
  // By a flag, not by the environment.
  [[nodiscard]] bool is_typed() const { return !url_.empty() || !option_file_.empty() || ask_password_; }
  [[nodiscard]] const std::string& option_file() const noexcept { return option_file_; }
  // May prompt, so call it once, and before the command sets its own signal handlers. Throws ErrorKind::kUsage or kIo.
  [[nodiscard]] ServerAddress address() const;

 private:
  [[nodiscard]] std::string url() const;

  std::string url_;
  std::string option_file_;
  bool ask_password_ = false;
  bool required_ = false;
};

// Nothing if it is unset or empty.
std::optional<std::string> environment_variable(const char* name);

// Prompts for the password if told to `ask`; else takes a missing one from the environment.
void complete_password(ServerAddress& address, bool ask);

}  // namespace rowtap::cli

#pragma once

#include <string>
#include <vector>

#include "cli/flags.h"
#include "rowtap/stream.h"

namespace rowtap::cli {

// --include and --exclude.
void add_filter_flags(Flags& command, std::vector<std::string>& include, std::vector<std::string>& exclude);

// The flags that the commands which read a log share.
class StreamFlags {
 public:
  // A command that `looks_around` goes on, by default, where rows can't be exact.
  void add_to(Flags& command, bool looks_around);
  // Parts of that. Without the policies, a command goes on.
  void add_choice_of_log(Flags& command, bool starts_at_top, bool refuses_empty_bounds = false);
  void add_policies(Flags& command, bool looks_around);

  // With warnings and notices going to standard error. Throws ErrorKind::kUsage.
  [[nodiscard]] StreamOptions options() const;

 private:
  StreamOptions plain_;
  std::vector<std::string> include_;
  std::vector<std::string> exclude_;
  std::string unknown_schema_;
  std::string statements_;
};

}  // namespace rowtap::cli

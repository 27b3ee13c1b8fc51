#pragma once

#include <string>
#include <vector>

#include "cli/flags.h"
#include "rowtap/message_writer.h"

namespace rowtap::cli {

// --format alone.
void add_format_flag(Flags& command, std::string& format, const std::vector<std::string>& more_formats = {});

// --format and its switches, which tail, decode and snapshot share.
class FormatFlags {
 public:
  // `more_formats` are the command's own to write.
  void add_to(Flags& command, const std::vector<std::string>& more_formats = {});

  [[nodiscard]] const std::string& format() const noexcept { return format_; }
  [[nodiscard]] bool has_switches() const;

  // With warnings going to standard error. Throws ErrorKind::kUsage.
  [[nodiscard]] MessageWriter writer(std::function<void(const std::string&)> on_warning = report_warning) const;
  static void report_warning(const std::string& message);

 private:
  FormatOptions plain_;
  std::string format_;
  std::string decimals_;
  std::string ddl_;
  std::string truncates_;
  std::string split_key_changes_;
  std::string tombstones_;
  std::string bootstrap_;
};

}  // namespace rowtap::cli

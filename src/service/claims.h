#pragma once

#include <string>
#include <utility>
#include <vector>

#include "config/section.h"
#include "pipe/pipe_config.h"

namespace rowtap {

// The files and checkpoints that a configuration uses, none of which may have two users. Paths are absolute.
class Claims {
 public:
  explicit Claims(const std::string& data_dir);

  // Call it first.
  void add_config_file(const std::string& path);
  // Throws ErrorKind::kUsage.
  void add_pipe(const PipeConfig& pipe, const Section& section);
  // For SinkContext::other_checkpoints, once all pipes are added.
  [[nodiscard]] std::vector<std::string> checkpoints_beside(const PipeConfig& pipe) const;

 private:
  struct UsedFile {
    std::string path;
    // `the sink of the pipe audit`
    std::string user;
    bool is_sink = false;
  };

  void add_file(UsedFile file, const SettingOrigin& origin);

  std::string data_dir_;
  std::vector<UsedFile> files_;
  // Each behind its pipe's name.
  std::vector<std::pair<std::string, CheckpointPlace>> checkpoints_;
};

}  // namespace rowtap

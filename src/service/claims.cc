#include "service/claims.h"

#include <fmt/core.h>

#include <set>

#include "base/words.h"
#include "sink/file_access.h"
#include "sink/file_output.h"

namespace rowtap {
namespace {

bool lies_in(const std::string& path, const std::string& directory) {
  return (path + '/').starts_with(directory.ends_with('/') ? directory : directory + '/');
}

}  // namespace

Claims::Claims(const std::string& data_dir) : data_dir_(real_path(data_dir)) {}

void Claims::add_config_file(const std::string& path) { files_.push_back({real_path(path), "the configuration file"}); }

void Claims::add_pipe(const PipeConfig& pipe, const Section& section) {
  constexpr std::string_view kFile = "file:";
  if (const std::string target = pipe.sink->target(); target.starts_with(kFile)) {
    add_file({target.substr(kFile.size()), "the sink of the pipe " + pipe.name, true}, section.origin("sink"));
  }
  if (!pipe.dead_letter.empty()) {
    add_file({real_path(pipe.dead_letter), "the dead-letter file of the pipe " + pipe.name},
             section.origin("dead_letter"));
  }
  for (CheckpointPlace& place : pipe.sink->checkpoint_places(pipe.name)) {
    for (const auto& [owner, taken] : checkpoints_) {
      if (owner == pipe.name || taken.server != place.server || taken.key != place.key) continue;
      section.fail("checkpoint_key", fmt::format("{} in {} is already the checkpoint of the pipe {}, so both would "
                                                 "lose changes; give each a checkpoint_key of its own",
                                                 printable(place.key), place.server, owner));
    }
    checkpoints_.emplace_back(pipe.name, std::move(place));
  }
}

std::vector<std::string> Claims::checkpoints_beside(const PipeConfig& pipe) const {
  std::set<std::string> keys;
  for (const CheckpointPlace& own : pipe.sink->checkpoint_places(pipe.name)) {
    for (const auto& [owner, place] : checkpoints_) {
      if (owner != pipe.name && place.server == own.server && !place.is_default) keys.insert(place.key);
    }
  }
  return {keys.begin(), keys.end()};
}

void Claims::add_file(UsedFile file, const SettingOrigin& origin) {
  const auto refuse = [&](const std::string& problem) {
    origin.fail(printable(fmt::format("{} {}; choose another file", file.path, problem)));
  };
  if (lies_in(file.path, data_dir_)) refuse("lies in the data directory, which is for rowtap's own files alone");
  for (const UsedFile& other : files_) {
    if (other.path == file.path) refuse("is already " + other.user);
    if (other.is_sink && OutputFile::is_side_file(file.path, other.path)) {
      refuse(fmt::format("is a name that {} keeps for rotated files or stray bytes", other.user));
    }
    if (file.is_sink && OutputFile::is_side_file(other.path, file.path)) {
      refuse(fmt::format("needs the name {} for rotated files or stray bytes, but that is {}", other.path, other.user));
    }
  }
  files_.push_back(std::move(file));
}

}  // namespace rowtap

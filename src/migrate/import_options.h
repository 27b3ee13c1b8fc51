#pragma once

#include <map>
#include <string>
#include <vector>

namespace rowtap {

// The flags of `rowtap import-canal`. A client is named DESTINATION@ID, and DESTINATION alone stands for all of its.
struct ImportOptions {
  std::string conf_dir;
  std::string output = "rowtap.toml";
  // Empty: `data`, beside the output.
  std::string data_dir;
  // In place of canal.file.data.dir.
  std::string meta_dir;
  // In place of canal.zkServers.
  std::string zookeeper;
  // Empty: that of the machine on which the service runs.
  std::string time_zone;
  // More of each source's URL, behind the `?`.
  std::string url_options;
  // By client: as --from, in place of what Canal has stored.
  std::map<std::string, std::string> starts;
  std::vector<std::string> never_acked;
  std::vector<std::string> skipped;
  bool allows_no_password = false;
  bool overwrites_config = false;
  bool overwrites_positions = false;
  bool is_offline = false;
  bool is_dry_run = false;
};

}  // namespace rowtap

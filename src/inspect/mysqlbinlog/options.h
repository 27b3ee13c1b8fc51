#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "binlog/gtid.h"
#include "binlog/position.h"
#include "rowtap/filter.h"
#include "rowtap/server_address.h"

namespace rowtap::mysqlbinlog {

enum class Base64Output : std::uint8_t { kAuto, kNever, kDecodeRows };

inline constexpr std::uint64_t kNoStop = std::numeric_limits<std::uint64_t>::max();

// From a database's logged name to its new one.
using Renames = std::map<std::string, std::string, std::less<>>;

// What the flags ask for; docs/mysqlbinlog.md explains each.
struct Options {
  std::vector<std::string> logs;
  std::string result_file;
  std::string local_load;

  // Which events.
  std::uint64_t start_position = kFirstEventOffset;
  std::uint64_t stop_position = kNoStop;
  std::uint64_t start_time = 0;
  std::uint64_t stop_time = kNoStop;
  std::uint64_t offset = 0;
  std::uint32_t server_id = 0;
  std::optional<std::string> database;
  std::optional<TableFilter> tables;
  std::optional<GtidSet> include_gtids;
  std::optional<GtidSet> exclude_gtids;
  bool force_if_open = true;
  bool force_read = false;

  // How they are printed.
  unsigned verbosity = 0;
  Base64Output base64_output = Base64Output::kAuto;
  Renames renames;
  std::optional<std::string> charset;
  bool short_form = false;
  bool skip_gtids = false;
  bool disable_log_bin = false;
  bool idempotent = false;
  bool column_names = false;
  std::string schema_dump;

  // With a server, `logs` are its names for them.
  std::optional<ServerAddress> server;
  std::optional<std::uint32_t> connection_server_id;
  bool dump_by_gtid = false;
  bool raw = false;
  bool to_last_log = false;
  bool stop_never = false;
};

}  // namespace rowtap::mysqlbinlog

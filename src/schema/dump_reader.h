#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/server_version.h"
#include "schema/catalog.h"

namespace rowtap {

struct DumpSettings {
  // The server that wrote the binlog; decides the dialect unless the dump's header names a version.
  ServerVersion server;
  std::optional<bool> lower_case_table_names;
  std::function<void(const std::string&)> warn;
};

// What a dump says of when it was made. Each is empty if it says nothing.
struct DumpOrigin {
  std::string gtids;
  std::string completed;
};

// Adds the tables of mysqldump's output to `catalog`. Throws ErrorKind::kIo or kUsage.
DumpOrigin read_dump(const std::string& path, const DumpSettings& settings, Catalog& catalog);

}  // namespace rowtap

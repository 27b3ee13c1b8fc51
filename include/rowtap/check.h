#pragma once

#include <string>
#include <vector>

#include "rowtap/filter.h"
#include "rowtap/server_address.h"

namespace rowtap {

enum class Verdict {
  kOk,
  kWarning,  // Capture works, with the limit that the finding names.
  kFailure,  // Capture won't work, or would miss changes.
};

// All its text is UTF-8 without control codes, whatever the server's names hold.
struct Finding {
  Verdict verdict = Verdict::kOk;
  // A stable name, such as `binlog_format`; docs/check.md lists them.
  std::string topic;
  std::string message;
  // The fix, in this server's dialect: statements for an administrator to run in order, and lines for [mysqld] in
  // my.cnf. The lines make the statements last; without statements they take a restart.
  std::vector<std::string> statements;
  std::vector<std::string> config_lines;
};

struct ServerReport {
  Endpoint endpoint;
  std::vector<Finding> findings;
};

// Looks at each of the address's servers, and at the tables that `filter` wants there. It writes nothing and disturbs
// no replica. What a server refuses becomes a finding; only ErrorKind::kUsage and kIo are thrown.
std::vector<ServerReport> check_servers(const ServerAddress& address, const TableFilter& filter = {});

}  // namespace rowtap

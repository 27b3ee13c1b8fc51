#pragma once

#include <stdexcept>
#include <string>

namespace rowtap {

enum class ErrorKind {
  kUsage,        // An option, URL or position is malformed.
  kIo,           // A local file can't be read or written.
  kConnection,   // The server can't be reached or the connection broke. The only kind worth a retry.
  kAccess,       // The login, a privilege or TLS was refused.
  kServer,       // The server is not set up for capture, or refused a request.
  kPosition,     // The position is purged, beyond the log's end, or not the start of a transaction.
  kDiverged,     // The server's history does not contain what was already delivered.
  kCorrupt,      // The bytes are not a valid binlog.
  kUnsupported,  // The log is valid but can't be turned into exact rows.
  kSchema,       // A table's columns at that time are unknown.
  kSink,         // A destination refuses what it is given, or has lost what it was.
  kState,        // The data directory is in use, damaged, or from a newer version.
};

// The one exception type that rowtap throws. Its message says where, what and how to go on, and holds no row value
// and no password.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace rowtap

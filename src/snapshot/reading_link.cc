#include "snapshot/reading_link.h"

#include <algorithm>

#include "base/fail.h"

namespace rowtap {

void ReadingLink::keep_to(const ServerIdentity& server) {
  if (server_ != server) drop();
  server_ = server;
}

Connection& ReadingLink::connection() {
  if (connection_) return *connection_;
  std::vector<Endpoint>& endpoints = address_.endpoints;
  if (endpoints.empty()) fail(ErrorKind::kUsage, "no server is named; give a URL such as mysql://user@host");
  ErrorKind kind = ErrorKind::kConnection;
  std::string problems;
  for (auto endpoint = endpoints.begin(); endpoint != endpoints.end(); ++endpoint) {
    try {
      connect_to(*endpoint);
      std::rotate(endpoints.begin(), endpoint, endpoint + 1);
      return *connection_;
    } catch (const Error& error) {
      if (kind == ErrorKind::kConnection) kind = error.kind();
      problems += (problems.empty() ? "" : ". ") + std::string(error.what());
    }
  }
  throw Error(kind, problems);
}

void ReadingLink::connect_to(const Endpoint& endpoint) {
  Connection connection(address_, endpoint, *stop_);
  ServerSettings settings = read_settings(connection);
  const ServerIdentity found{settings.server_id, settings.server_uuid};
  if (server_ && found != *server_) {
    fail(ErrorKind::kConnection, "{}: this is not the server that is being read", endpoint.to_string());
  }
  // Text comes as it is stored, to be converted as a stream's is. A key may be a date that doesn't exist.
  connection.query(
      "SET SESSION character_set_results = NULL, time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES', "
      "lock_wait_timeout = 1");
  connection.query("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
  settings_ = std::move(settings);
  server_ = found;
  connection_ = std::move(connection);
}

}  // namespace rowtap

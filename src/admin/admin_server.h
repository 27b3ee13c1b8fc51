#pragma once

#include <memory>
#include <string>

#include "admin/admin_config.h"
#include "admin/status.h"

namespace rowtap {

// Serves the admin routes on threads of its own until it is destroyed: over TCP as configured, and on a Unix socket in
// the data directory, whose permissions stand in for the token.
class AdminServer {
 public:
  // `service` must outlive it, and hold the data directory's lock. Throws ErrorKind::kIo if it can't listen.
  AdminServer(const AdminConfig& config, const std::string& data_dir, ServiceControl& service);
  ~AdminServer();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace rowtap

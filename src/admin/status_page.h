#pragma once

#include <mutex>
#include <optional>
#include <thread>

#include "admin/history.h"
#include "admin/http.h"
#include "admin/status.h"
#include "base/stop_signal.h"

namespace rowtap {

// The files in page/ and the route that feeds them. A thread keeps the history while this lives. For any thread.
class StatusPage {
 public:
  // `service` must outlive it.
  StatusPage(ServiceControl& service, bool takes_commands);
  StatusPage(const StatusPage&) = delete;
  StatusPage& operator=(const StatusPage&) = delete;
  ~StatusPage();

  // For a GET or HEAD. Nothing if the path is not one of the page's.
  std::optional<HttpReply> answer(const HttpRequest& request);

 private:
  void keep_history();
  HttpReply overview();

  ServiceControl* service_;
  const bool takes_commands_;
  std::mutex mutex_;
  History history_;
  StopSignal stop_;
  std::jthread thread_;
};

}  // namespace rowtap

#pragma once

#include <string>

#include "admin/http.h"
#include "admin/status.h"

namespace rowtap {

// The admin routes, as docs/admin.md describes them. The caller sees to the token.
HttpReply answer(ServiceControl& service, const HttpRequest& request);
HttpReply error_reply(int status, const std::string& message);

// The client's side.
HttpRequest status_request();
HttpRequest command_request(const PipeCommand& command);
// These throw the error that the reply holds, if it does.
std::string status_from(const HttpReply& reply);
std::string result_from(const HttpReply& reply);

}  // namespace rowtap
